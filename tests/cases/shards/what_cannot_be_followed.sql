-- nodes foreign
-- session n1
CREATE TYPE pair AS (a int, b int);
CREATE TABLE t (v int, wide bigint, twice int GENERATED ALWAYS AS (2 * v) STORED, pairs pair[], named regclass);
CREATE VIEW shown AS SELECT v FROM t;
CREATE UNLOGGED TABLE fleeting (v int);
-- session main
CREATE TYPE pair AS (a int, b int);
CREATE FOREIGN TABLE t (v int, wide int, twice int, pairs pair[], named regclass, absent int) SERVER n1;
CREATE FOREIGN TABLE shown (v int) SERVER n1;
CREATE FOREIGN TABLE fleeting (v int) SERVER n1;
CREATE FOREIGN TABLE missing (v int) SERVER n1;
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE filed (v int) SERVER files OPTIONS (filename '/dev/null');
DROP USER MAPPING FOR postgres SERVER n2;
CREATE FOREIGN TABLE unmapped (v int) SERVER n2;
-- error public.shown is a view
CREATE STREAM s AS (SELECT v FROM STREAMING shown);
-- error public.fleeting is unlogged
CREATE STREAM s AS (SELECT v FROM STREAMING fleeting);
-- error public.missing does not exist
CREATE STREAM s AS (SELECT v FROM STREAMING missing);
-- error wrapper file_fdw
CREATE STREAM s AS (SELECT v FROM STREAMING filed);
-- error no user mapping
CREATE STREAM s AS (SELECT v FROM STREAMING unmapped);
-- error "wide" .* another type
CREATE STREAM s AS (SELECT wide FROM STREAMING t);
-- error "twice" .* generated
CREATE STREAM s AS (SELECT twice FROM STREAMING t);
-- error "absent" .* does not exist
CREATE STREAM s AS (SELECT absent FROM STREAMING t);
-- error "pairs" .* not built in
CREATE STREAM s AS (SELECT pairs FROM STREAMING t);
-- error "named" has OIDs
CREATE STREAM s AS (SELECT named FROM STREAMING t);
CREATE FOREIGN TABLE computed (v int, wide bigint GENERATED ALWAYS AS (v) STORED) SERVER n1 OPTIONS (table_name 't');
-- error wide of foreign table public.computed is generated
CREATE STREAM s AS (SELECT wide FROM STREAMING computed);
CREATE STREAM kept AS (SELECT v, count(*) FROM STREAMING t GROUP BY v) WITH (on_purge = keep);
-- session n1
INSERT INTO t (v) VALUES (1), (2);
-- session main
BEGIN;
SELECT domino.purge();
DELETE FROM t WHERE v = 1;
-- error does not reach the rows of public.t
COMMIT;
TRUNCATE t;
-- check kept = VALUES (1, 1), (2, 1)
