-- What is refused, and errors that come with time.
-- clock 2030-06-01 12:00:00
CREATE TABLE t (id int PRIMARY KEY, n int, at timestamptz);
INSERT INTO t VALUES (1, 1, now()), (2, 0, now() + interval '1 hour'), (3, 0, now() - interval '1 day');
-- error standard dialect cannot use now\(\).*extended
CREATE STREAM s AS (SELECT id FROM STREAMING t WHERE at > now());
SET domino.dialect = extended;
-- error clock_timestamp
CREATE STREAM s AS (SELECT id FROM STREAMING t WHERE at > clock_timestamp());
-- error 'now'
CREATE STREAM s AS (SELECT id FROM STREAMING t WHERE at > 'now');
-- error invalid value for option "clock": "soon"
CREATE STREAM s AS (SELECT id, now() FROM STREAMING t) WITH (clock = 'soon');
-- error invalid value for option "clock"
CREATE STREAM s AS (SELECT id, now() FROM STREAMING t) WITH (clock = '0 s');
CREATE STREAM s AS (SELECT id, 10 / n AS q FROM STREAMING t WHERE at BETWEEN now() - interval '2 hours' AND now());
CREATE STREAM skips AS (SELECT id, 10 / n AS q FROM STREAMING t WHERE at BETWEEN now() - interval '2 hours' AND now()) WITH (on_error = skip);
CREATE VIEW skipped AS SELECT copies FROM domino.stream_errors;
-- check
-- clock 2030-06-01 13:10:00
-- failed s division by zero
-- check s = VALUES (1, 10)
-- check skipped = VALUES (1)
DELETE FROM t WHERE id = 3;
-- clock 2030-06-01 15:10:00
ALTER STREAM s RESUME;
-- check
-- check skipped = SELECT 1 WHERE false
