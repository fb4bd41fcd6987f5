-- The first half of DETACH CONCURRENTLY fires no event trigger.
CREATE TABLE t (k int, v int) PARTITION BY LIST (k);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
INSERT INTO t VALUES (1,1),(2,2);
CREATE STREAM s AS (SELECT k, v FROM STREAMING t);
-- session reader
BEGIN;
SELECT * FROM t;
-- session main
SET statement_timeout = '500ms';
-- error timeout
ALTER TABLE t DETACH PARTITION t2 CONCURRENTLY;
RESET statement_timeout;
-- session reader
COMMIT;
-- session main
-- check
ALTER TABLE t DETACH PARTITION t2 FINALIZE;
-- check
CREATE VIEW identity AS SELECT relreplident::text FROM pg_class WHERE relname = 't2';
-- check identity = SELECT 'd'
