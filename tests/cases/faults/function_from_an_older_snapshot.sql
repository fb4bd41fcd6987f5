-- The transaction that replaces the function cannot see the stream.
CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + 1; END';
CREATE TABLE t (v int);
INSERT INTO t VALUES (1);
-- session app
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT 1;
-- session main
CREATE STREAM s AS (SELECT f(v) FROM STREAMING t);
-- session app
CREATE OR REPLACE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + 100; END';
COMMIT;
-- check
