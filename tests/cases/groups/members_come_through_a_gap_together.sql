CREATE TABLE t (k int, v int);
CREATE TABLE names (k int PRIMARY KEY, name text);
INSERT INTO t VALUES (1, 1);
INSERT INTO names VALUES (1, 'one');
CREATE STREAM total AS (SELECT k, sum(v) FROM STREAMING t GROUP BY k) WITH (stream_group = g);
CREATE STREAM sums AS (SELECT k, sum(v) FROM STREAMING INSERT t GROUP BY k) WITH (stream_group = g);
CREATE STREAM counts AS (SELECT k, count(*) FROM STREAMING INSERT t GROUP BY k) WITH (stream_group = g);
-- stop
INSERT INTO t VALUES (1, 10);
SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database();
-- start
-- failed sums gap
-- failed counts gap
-- check total = VALUES (1, 1)
ALTER STREAM sums RESUME;
ALTER STREAM counts RESUME;
INSERT INTO t VALUES (1, 100);
-- check total
-- check sums = VALUES (1, 101)
CREATE STREAM one AS (SELECT v, name FROM STREAMING t JOIN names USING (k)) WITH (stream_group = h);
CREATE STREAM other AS (SELECT -v AS v, name FROM STREAMING t JOIN names USING (k)) WITH (stream_group = h);
-- lose-data-dir
-- failed one gap
-- failed other gap
INSERT INTO t VALUES (1, 1000);
REFRESH STREAM one DISCARD HISTORY;
REFRESH STREAM other DISCARD HISTORY;
-- check one
-- check other
