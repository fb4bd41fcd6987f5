-- clock 2024-05-01 12:00:00
SET domino.dialect = extended;
CREATE TABLE names (k int PRIMARY KEY, name text);
CREATE TABLE t (id int PRIMARY KEY, k int, at timestamptz DEFAULT now());
INSERT INTO names VALUES (1, 'one');
INSERT INTO t VALUES (1, 1), (2, 1);
CREATE STREAM ever AS (SELECT k, count(*) FROM STREAMING INSERT t GROUP BY k);
CREATE STREAM named AS (SELECT id, name FROM STREAMING t JOIN names USING (k));
CREATE STREAM kept AS (SELECT count(*) FROM STREAMING t) WITH (on_purge = keep, stream_group = g);
CREATE STREAM hour AS (SELECT count(*) FROM STREAMING t WHERE at > now() - interval '1 hour') WITH (stream_group = g);
CREATE STREAM day AS (SELECT count(*) FROM STREAMING t WHERE at > now() - interval '1 day') WITH (stream_group = g);
CREATE VIEW clocks AS SELECT count(DISTINCT clock) FROM domino.streams WHERE stream_group = 'g';
UPDATE names SET name = 'uno';
BEGIN;
SELECT domino.purge();
DELETE FROM t WHERE id = 1;
COMMIT;
ALTER STREAM ever SET (stream_group = g);
ALTER STREAM named SET (stream_group = g);
INSERT INTO t VALUES (3, 1);
-- check ever = VALUES (1, 3)
-- check named = VALUES (2, 'one'), (3, 'uno')
-- check kept = VALUES (3)
-- clock 2024-05-01 14:00:00
-- await hour
-- check clocks = VALUES (1)
-- restart
CREATE OR REPLACE STREAM ever AS (SELECT k, count(*), max(id) FROM STREAMING INSERT t GROUP BY k);
REFRESH STREAM kept;
CALL domino.alter_source('ALTER TABLE t ALTER id TYPE bigint');
INSERT INTO t VALUES (5000000000, 1);
-- check ever = VALUES (1, 4, NULL::bigint)
-- check kept = VALUES (4)
ALTER STREAM ever SET (stream_group = none);
ALTER STREAM named SET (stream_group = none);
DELETE FROM t WHERE id = 3;
-- check ever = VALUES (1, 4, NULL::bigint)
-- check named = VALUES (2, 'one'), (5000000000, 'uno')
-- check kept = VALUES (3)
-- check day
