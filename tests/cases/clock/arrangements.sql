-- Comparisons with the clock, however they are arranged, through the end of a month and both changes of the clocks.
-- clock 2024-03-28 22:10:00
SET domino.dialect = extended;
SET TimeZone = 'Europe/Berlin';
CREATE TABLE t (id serial PRIMARY KEY, at timestamptz, local timestamp, day date, unix bigint, n int, life interval);
INSERT INTO t (at, local, day, unix, n, life)
SELECT at, at, at, extract(epoch FROM at), i % 3, (ARRAY['90 min', '1 day', '1 month 1 hour', '-1 day', NULL])[1 + i % 5]::interval
FROM unnest('{2024-02-27, 2024-03-27, 2024-09-26, 2024-10-25}'::timestamptz[]) first, generate_series(0, 300) i,
  LATERAL (SELECT first + i * interval '30 min') moment(at);
INSERT INTO t (n) VALUES (1);
INSERT INTO t (local, day, n) VALUES ('infinity', NULL, 1), ('-infinity', NULL, 1);
CREATE STREAM s0 AS (SELECT id FROM STREAMING t WHERE at > now() - interval '1 day');
CREATE STREAM s1 AS (SELECT id FROM STREAMING t WHERE now() - interval '1 month' <= at);
CREATE STREAM s2 AS (SELECT id FROM STREAMING t WHERE at + interval '1 month' < now());
CREATE STREAM s3 AS (SELECT id FROM STREAMING t WHERE now() - at < interval '1 day');
CREATE STREAM s4 AS (SELECT id FROM STREAMING t WHERE at - now() >= interval '-26 hours');
CREATE STREAM s5 AS (SELECT id FROM STREAMING t WHERE at BETWEEN now() - interval '1 day' AND now());
CREATE STREAM s6 AS (SELECT id FROM STREAMING t WHERE at NOT BETWEEN now() - interval '1 month' AND now() - interval '1 day');
CREATE STREAM s7 AS (SELECT id FROM STREAMING t WHERE date_trunc('day', at) = date_trunc('day', now()));
CREATE STREAM s8 AS (SELECT id FROM STREAMING t WHERE at::date >= current_date - 1);
CREATE STREAM s9 AS (SELECT id FROM STREAMING t WHERE at >= current_date);
CREATE STREAM s10 AS (SELECT id FROM STREAMING t WHERE day < now());
CREATE STREAM s11 AS (SELECT id FROM STREAMING t WHERE day = current_date);
CREATE STREAM s12 AS (SELECT id FROM STREAMING t WHERE day <> current_date - 30);
CREATE STREAM s13 AS (SELECT id FROM STREAMING t WHERE current_date - day > 1);
CREATE STREAM s14 AS (SELECT id FROM STREAMING t WHERE current_date - day = 1);
CREATE STREAM s15 AS (SELECT id FROM STREAMING t WHERE day + n >= current_date);
CREATE STREAM s16 AS (SELECT id FROM STREAMING t WHERE current_date - day < n);
CREATE STREAM s17 AS (SELECT id FROM STREAMING t WHERE day > current_date - n);
CREATE STREAM s18 AS (SELECT id FROM STREAMING t WHERE local > now() - interval '90 min');
CREATE STREAM s19 AS (SELECT id FROM STREAMING t WHERE local > localtimestamp - interval '1 day');
CREATE STREAM s20 AS (SELECT id FROM STREAMING t WHERE at > now() AT TIME ZONE 'America/New_York');
CREATE STREAM s21 AS (SELECT id FROM STREAMING t WHERE local > now() AT TIME ZONE 'EST');
CREATE STREAM s22 AS (SELECT id FROM STREAMING t WHERE at > now() - life);
CREATE STREAM s23 AS (SELECT id FROM STREAMING t WHERE at < now() + life);
CREATE STREAM s24 AS (SELECT id FROM STREAMING t WHERE at + life > now());
CREATE STREAM s25 AS (SELECT id FROM STREAMING t WHERE now() - at < life);
CREATE STREAM s26 AS (SELECT id FROM STREAMING t WHERE local > current_date - life);
CREATE STREAM s27 AS (SELECT id FROM STREAMING t WHERE at > now() - n * interval '1 day');
CREATE STREAM s28 AS (SELECT id FROM STREAMING t WHERE extract(epoch FROM now() - at) < 7200);
CREATE STREAM s29 AS (SELECT id FROM STREAMING t WHERE date_part('epoch', now() - at) / 3600 <= 24);
CREATE STREAM s30 AS (SELECT id FROM STREAMING t WHERE extract(day FROM now() - at) = 1);
CREATE STREAM s31 AS (SELECT id FROM STREAMING t WHERE extract(day FROM now() - at) <> 0);
CREATE STREAM s32 AS (SELECT id FROM STREAMING t WHERE unix > extract(epoch FROM now()) - 3600);
CREATE STREAM s33 AS (SELECT id FROM STREAMING t WHERE extract(epoch FROM now()) - unix < 86400);
CREATE STREAM s34 AS (SELECT id FROM STREAMING t WHERE to_timestamp(unix) > now() - interval '1 day');
CREATE STREAM s35 AS (SELECT id FROM STREAMING t WHERE date_trunc('hour', now()) - at >= interval '2 hours');
CREATE STREAM s36 AS (SELECT id FROM STREAMING t WHERE date_trunc('hour', now()) - at > interval '2 hours');
CREATE STREAM s37 AS (SELECT id FROM STREAMING t WHERE at - date_trunc('hour', now()) = interval '-1 hour');
CREATE STREAM s38 AS (SELECT id FROM STREAMING t WHERE local::time < localtime);
CREATE STREAM s39 AS (SELECT id FROM STREAMING t WHERE coalesce(at, now()) >= now());
CREATE STREAM s40 AS (SELECT id FROM STREAMING t WHERE at > CASE WHEN n = 1 THEN now() ELSE now() - interval '1 day' END);
CREATE STREAM s41 AS (SELECT id FROM STREAMING t WHERE n = 0 OR at > current_timestamp(0) - interval '2 hours');
CREATE STREAM s42 AS (SELECT id FROM STREAMING t WHERE isfinite(local) AND age(localtimestamp, local) < interval '1 day');
CREATE STREAM s43 AS (SELECT id FROM STREAMING t WHERE at > (SELECT statement_timestamp() - interval '1 day'));
-- check
-- clock 2024-03-29 22:50:00
-- check
-- clock 2024-03-29 23:10:00
UPDATE t SET at = at + interval '1 day', local = local - interval '1 hour', day = day + 1, unix = unix + 3600 WHERE id % 7 = 1;
-- check
-- clock 2024-03-30 22:40:00
DELETE FROM t WHERE id % 11 = 2;
-- check
-- clock 2024-03-31 00:40:00
-- check
-- clock 2024-03-31 01:10:00
UPDATE t SET at = at + interval '1 day', local = local - interval '1 hour', day = day + 1, unix = unix + 3600 WHERE id % 7 = 4;
-- check
-- clock 2024-03-31 22:10:00
-- check
-- clock 2024-04-01 00:10:00
-- restart
-- check
-- clock 2024-04-01 00:40:00
UPDATE t SET at = at + interval '1 day', local = local - interval '1 hour', day = day + 1, unix = unix + 3600 WHERE id % 7 = 0;
DELETE FROM t WHERE id % 11 = 7;
-- check
-- clock 2024-04-01 01:10:00
-- check
-- clock 2024-10-26 23:40:00
-- check
-- clock 2024-10-27 00:40:00
UPDATE t SET at = at + interval '1 day', local = local - interval '1 hour', day = day + 1, unix = unix + 3600 WHERE id % 7 = 3;
-- check
-- clock 2024-10-27 01:10:00
-- check
-- clock 2024-10-28 01:10:00
DELETE FROM t WHERE id % 11 = 1;
-- check
-- clock 2024-10-30 22:40:00
UPDATE t SET at = at + interval '1 day', local = local - interval '1 hour', day = day + 1, unix = unix + 3600 WHERE id % 7 = 6;
-- check
-- clock 2024-10-30 23:10:00
-- check
-- clock 2024-11-01 00:10:00
-- check
CREATE VIEW drifted AS SELECT name FROM domino.streams WHERE drifts > 0;
-- check drifted = SELECT '' WHERE false
-- None of them waits for a timer.
-- clock 2024-11-01 00:10:20
INSERT INTO t (n) VALUES (2);
-- clock 2024-11-01 00:10:10
CREATE VIEW behind AS SELECT name FROM domino.streams WHERE clock < '2024-11-01 00:10:20+00';
-- check behind = SELECT '' WHERE false
