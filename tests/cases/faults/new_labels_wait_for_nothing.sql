-- Adding a label takes no lock of ours, and a later rename of it is still followed.
CREATE TYPE a AS ENUM ('x');
CREATE TYPE b AS ENUM ('x');
CREATE TABLE t (p a, q b);
CREATE STREAM s AS (SELECT p::text, q FROM STREAMING t);
-- session one
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT 1;
-- session main
ALTER STREAM s PAUSE;
ALTER STREAM s RESUME;
-- session one
ALTER TYPE a ADD VALUE 'y';
-- session two
SET lock_timeout = '3s';
ALTER TYPE b ADD VALUE 'y';
-- session one
COMMIT;
INSERT INTO t VALUES ('y', 'y');
-- check
ALTER TYPE a RENAME VALUE 'y' TO 'z';
-- check
