SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 1);
CREATE STREAM total AS (SELECT sum(v) FROM STREAMING t) WITH (stream_group = g);
CREATE STREAM inverse AS (SELECT id, 12 / v AS part FROM STREAMING t) WITH (stream_group = g);
CREATE STREAM alone AS (SELECT sum(v) FROM STREAMING t);
CREATE VIEW waits AS SELECT name::text, state, waiting_for ~ 'inverse' FROM domino.streams WHERE name = 'total';
-- stop
INSERT INTO t VALUES (2, 2);
INSERT INTO t VALUES (3, 0), (4, 4);
-- start
-- failed inverse division by zero
-- check total = VALUES (3)
-- check alone
-- check waits = VALUES ('total', 'running', true)
-- error group g is held by stream public.inverse, which is failed
CREATE STREAM late AS (SELECT id FROM STREAMING t) WITH (stream_group = g);
-- error division by zero
ALTER STREAM inverse RESUME;
UPDATE t SET v = 3 WHERE id = 3;
ALTER STREAM inverse RESUME;
-- check
ALTER STREAM inverse PAUSE;
INSERT INTO t VALUES (5, 6);
-- restart
-- check total = VALUES (10)
-- check waits = VALUES ('total', 'running', true)
ALTER STREAM inverse SET (stream_group = none);
-- check total = VALUES (16)
-- check waits = VALUES ('total', 'running', NULL::boolean)
ALTER STREAM inverse RESUME;
-- check
SET domino.default_version = 1;
RESET domino.dialect;
-- error version 1
CREATE STREAM old AS (SELECT id FROM STREAMING t) WITH (stream_group = g);
CREATE STREAM old AS (SELECT id FROM STREAMING t);
-- error version 1
ALTER STREAM old SET (stream_group = g);
