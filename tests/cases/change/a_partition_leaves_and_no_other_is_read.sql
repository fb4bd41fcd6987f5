-- A rebuild would give a stream another generation.
SET domino.dialect = extended;
CREATE TABLE events (id int, day int, kind int, value numeric, at timestamptz) PARTITION BY LIST (day);
CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
CREATE TABLE events_2 PARTITION OF events FOR VALUES IN (2);
CREATE TABLE events_3 PARTITION OF events FOR VALUES IN (3);
CREATE TABLE events_4 PARTITION OF events FOR VALUES IN (4);
CREATE TABLE events_5 PARTITION OF events FOR VALUES IN (5);
CREATE TABLE kinds (kind int PRIMARY KEY, name text);
INSERT INTO kinds SELECT i, 'k' || i % 3 FROM generate_series(0, 5) i;
INSERT INTO events SELECT i, 1 + i % 3, i % 7, i % 13, now() - (i % 3 < 2)::int * interval '9 days' FROM generate_series(1, 6000) i;
CREATE STREAM counts AS (SELECT kind, count(*), sum(id) FROM STREAMING events GROUP BY kind) DISTRIBUTED BY (kind);
CREATE STREAM rich AS (
  SELECT value, min(id), max(id), avg(id), count(DISTINCT kind), percentile_disc(0.5) WITHIN GROUP (ORDER BY id), array_agg(day ORDER BY id)
  FROM STREAMING events GROUP BY ROLLUP (value));
CREATE STREAM joined AS (SELECT name, sum(value) FROM STREAMING events LEFT JOIN STREAMING kinds USING (kind) GROUP BY name);
CREATE STREAM recent AS (SELECT kind, count(*) FROM STREAMING events WHERE at > now() - interval '1 day' GROUP BY kind);
CREATE STREAM faulty AS (SELECT kind, sum(1 / value) FROM STREAMING events GROUP BY kind) WITH (on_error = skip);
CREATE STREAM plain AS (SELECT id FROM STREAMING events WHERE kind = 1);
CREATE VIEW generations AS SELECT relation::text, generation FROM domino_private.streams JOIN domino_private.progress ON stream = id;
CREATE TABLE at_first AS TABLE generations;
INSERT INTO events VALUES (7000, 5, 1, 1, now());
DELETE FROM events WHERE id = 7000 OR id % 11 = 0;
DROP TABLE events_4;
TRUNCATE events_5;
-- check generations = TABLE at_first
-- restart
DROP TABLE events_1;
UPDATE events SET value = value + 1 WHERE id % 5 = 0;
TRUNCATE events_2;
INSERT INTO events VALUES (7001, 2, 1, 1, now());
-- check counts
-- check rich
-- check joined
-- check recent
-- check plain
-- check faulty = SELECT kind, sum(1 / value) FROM events WHERE value <> 0 GROUP BY kind
-- check (SELECT sum(copies) FROM domino.stream_errors) e = SELECT count(*) FROM events WHERE value = 0
-- check (TABLE generations EXCEPT TABLE at_first) rebuilt = SELECT * FROM generations WHERE relation = 'plain'
