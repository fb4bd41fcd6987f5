SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, k int, v int);
INSERT INTO t SELECT i, i % 5, i FROM generate_series(1, 100) i;
CREATE STREAM sums AS (SELECT k, sum(v) FROM STREAMING t GROUP BY k) WITH (stream_group = g);
CREATE STREAM twin AS (SELECT k, sum(v) FROM STREAMING t GROUP BY k) WITH (stream_group = g);
CREATE STREAM large AS (SELECT k FROM STREAMING t GROUP BY k HAVING sum(v) > 1000) WITH (stream_group = g);
CREATE STREAM ends AS (SELECT k, min(v), max(v) FROM STREAMING t GROUP BY k) WITH (stream_group = g);
DELETE FROM t WHERE id IN (1, 100);
-- check
-- crash-server
UPDATE t SET k = 7 WHERE id % 9 = 0;
-- check
ALTER STREAM twin SET (stream_group = none);
DELETE FROM t WHERE k = 2;
-- check
ALTER STREAM large SET (stream_group = other);
DROP STREAM sums;
UPDATE t SET v = -v WHERE k = 3;
-- check
