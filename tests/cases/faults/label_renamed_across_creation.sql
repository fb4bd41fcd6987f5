-- A rename that is in flight when the streams are created.
CREATE TYPE e AS ENUM ('a');
CREATE TABLE t (x e);
INSERT INTO t VALUES ('a');
-- session app
BEGIN;
ALTER TYPE e RENAME VALUE 'a' TO 'b';
-- session main
CREATE STREAM s AS (SELECT x, count(*) FROM STREAMING INSERT t GROUP BY x);
CREATE STREAM again AS (SELECT x, count(*) FROM STREAMING t GROUP BY x);
-- session app
COMMIT;
INSERT INTO t VALUES ('b');
-- check again
-- failed s renamed enum label
