CREATE TABLE t (id int PRIMARY KEY, n int);
CREATE STREAM broken AS (SELECT id, 10 / n AS tenth FROM STREAMING t);
CREATE STREAM resting AS (SELECT id FROM STREAMING t);
CREATE STREAM unborn AS (SELECT id FROM STREAMING t) PARTITION BY RANGE (id) WITH (paused);
SET domino.default_version = 1;
CREATE STREAM dedicated AS (SELECT n, count(*) FROM STREAMING INSERT t GROUP BY n);
RESET domino.default_version;
ALTER STREAM resting PAUSE;
INSERT INTO t VALUES (1, 0), (2, 5);
-- failed broken division
CREATE OR REPLACE STREAM broken AS (SELECT id, 10 / nullif(n, 0) AS tenth FROM STREAMING t);
CREATE OR REPLACE STREAM resting AS (SELECT id, n FROM STREAMING t);
CREATE OR REPLACE STREAM unborn AS (SELECT id, n FROM STREAMING t) PARTITION BY RANGE (id) PRIMARY KEY (id);
CREATE OR REPLACE STREAM dedicated AS (SELECT n, count(*), max(id) FROM STREAMING INSERT t GROUP BY n);
-- error how stream .* is partitioned
CREATE OR REPLACE STREAM unborn AS (SELECT id, n FROM STREAMING t) PARTITION BY RANGE (n);
-- check (SELECT name, state, version FROM domino.streams) s = VALUES ('broken', 'running', 2), ('resting', 'paused', 2), ('unborn', 'paused', 2), ('dedicated', 'running', 1)
-- check (SELECT count(*) FROM pg_replication_slots WHERE database=current_database() AND NOT temporary) s = VALUES (2)
CREATE TABLE unborn_all PARTITION OF unborn DEFAULT;
ALTER STREAM unborn RESUME;
ALTER STREAM resting RESUME;
INSERT INTO t VALUES (3, 5);
-- check
ALTER STREAM dedicated PAUSE;
-- error RESUME it first
CREATE OR REPLACE STREAM dedicated AS (SELECT n, count(*) FROM STREAMING INSERT t GROUP BY n);
