-- A month before 29 March is later than a month before the evening of 28 March, so a row can be seen by one that is
-- further from it than a row that does not see it.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, at timestamp, v int);
INSERT INTO t SELECT n, timestamp '2021-02-01' + n * interval '7 hours', n FROM generate_series(1, 400) n;
CREATE STREAM ahead AS (SELECT id, sum(v) OVER (ORDER BY at DESC RANGE BETWEEN '1 day' FOLLOWING AND '1 month' FOLLOWING) FROM STREAMING t);
CREATE STREAM behind AS (SELECT id, sum(v) OVER (ORDER BY at RANGE BETWEEN '1 month' PRECEDING AND '1 month' PRECEDING) FROM STREAMING t);
CREATE STREAM around AS (SELECT id, sum(v) OVER (ORDER BY at RANGE BETWEEN '1 month' PRECEDING AND '1 month' FOLLOWING) FROM STREAMING t);
UPDATE t SET v = 0 WHERE at = '2021-02-28 03:00';
-- check
UPDATE t SET v = 0 WHERE at = '2021-02-28 10:00';
-- check
INSERT INTO t VALUES (0, '2021-03-30 00:01', 1000);
-- check
INSERT INTO t VALUES (-1, '2021-03-30 23:59', 1000);
-- check
DELETE FROM t WHERE at = '2021-02-28 17:00';
-- check
