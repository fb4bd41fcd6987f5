-- nodes citus
SET domino.dialect = extended;
CREATE TYPE pair AS (a int, b text);
CREATE TABLE t (id int PRIMARY KEY, k int, v numeric, tags text[], p pair DEFAULT (1, NULL));
SELECT create_distributed_table('t', 'id');
INSERT INTO t SELECT i, i % 7, i % 3, ARRAY['a' || i % 2] FROM generate_series(1, 3000) i;
CREATE STREAM sums AS (SELECT k, sum(v), count(*) FROM STREAMING t GROUP BY k) DISTRIBUTED BY (k);
CREATE STREAM bag AS (SELECT k, v, tags, p FROM STREAMING t) DISTRIBUTED BY (k);
CREATE STREAM keyed AS (SELECT id, v FROM STREAMING t) PRIMARY KEY (id) DISTRIBUTED BY (id);
CREATE STREAM log AS (SELECT id, k FROM STREAMING INSERT t) DISTRIBUTED BY (k);
CREATE STREAM top AS (SELECT sum(count) FROM STREAMING sums);
CREATE VIEW spread AS SELECT table_name::text, distribution_column FROM citus_tables WHERE table_name <> 't'::regclass;
-- check spread = VALUES ('sums', 'k'), ('bag', 'k'), ('keyed', 'id'), ('log', 'k')
-- check
UPDATE t SET v = v + 1 WHERE id % 5 = 0;
DELETE FROM t WHERE id = 17;
-- restart
SELECT citus_move_shard_placement(min(shardid), 2, 3, 'block_writes') FROM pg_dist_shard JOIN pg_dist_placement USING (shardid)
WHERE logicalrelid = 'sums'::regclass AND groupid = 1;
UPDATE t SET k = 9 WHERE id < 50;
-- error domino.internal_modify
DELETE FROM sums;
-- error domino.internal_modify
TRUNCATE sums;
REFRESH STREAM log DISCARD HISTORY;
CREATE OR REPLACE STREAM sums AS (SELECT k, sum(v), count(*), max(id) FROM STREAMING t GROUP BY k) DISTRIBUTED BY (k);
ALTER STREAM bag RENAME TO sack;
INSERT INTO t VALUES (5000, 1, 1, NULL);
-- check
-- error cannot change how stream public.keyed is distributed
CREATE OR REPLACE STREAM keyed AS (SELECT id, v FROM STREAMING t) PRIMARY KEY (id);
DROP STREAM sack;
DROP STREAM keyed KEEP TABLE;
DELETE FROM keyed;
-- check spread = VALUES ('sums', 'k'), ('keyed', 'id'), ('log', 'k')
