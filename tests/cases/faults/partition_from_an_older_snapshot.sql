-- The transaction that adds the partition cannot see the stream.
CREATE TABLE t (k int, v int) PARTITION BY LIST (k);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
-- session app
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT 1;
-- session main
CREATE STREAM s AS (SELECT k, v FROM STREAMING t);
-- session app
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
COMMIT;
INSERT INTO t VALUES (1,1),(2,2);
-- session main
UPDATE t SET v = v + 1;
-- check
