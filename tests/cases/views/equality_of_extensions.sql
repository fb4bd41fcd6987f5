-- The server prints IS DISTINCT FROM, NULLIF, CASE and USING without their operator, which may be in any schema.
SET domino.dialect = extended;
CREATE SCHEMA extra;
CREATE EXTENSION citext SCHEMA extra;
SET search_path = public, extra;
CREATE TABLE t (id int PRIMARY KEY, a citext, b citext);
INSERT INTO t VALUES (1, 'x', 'X'), (2, 'x', 'y');
CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE VIEW v AS SELECT id, a IS DISTINCT FROM b AS differs, nullif(a, b) AS other, CASE a WHEN b THEN 1 END AS same FROM t;
CREATE STREAM direct AS (SELECT id + one() AS id, a IS DISTINCT FROM b AS differs FROM STREAMING t);
SET search_path = public;
CREATE STREAM s AS (SELECT * FROM STREAMING v);
-- check s
CREATE OR REPLACE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 10; END';
-- check direct = VALUES (11, false), (12, true)
