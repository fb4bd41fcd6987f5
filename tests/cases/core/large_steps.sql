-- Steps of many batches take the short ways: vector tests before a filter, and rows added to groups inside the stage.
CREATE TABLE t (id int, s smallint, b bigint, d date, f bool, n numeric, z int);
SET domino.dialect = extended;
CREATE STREAM below AS (SELECT id FROM STREAMING t WHERE s < 10 AND -5 <= s AND b <> 0 AND id >= 17);
CREATE STREAM beyond AS (SELECT id FROM STREAMING t WHERE s < 100000 AND 40000 > s AND id > -5000000000 AND 3 < s);
CREATE STREAM dated AS (SELECT id, 1 / z AS q FROM STREAMING t WHERE d <= '2020-01-09' AND d > '2020-01-02' AND z = 1);
CREATE STREAM sums AS (
  SELECT s, f, count(*), count(b) AS bs, sum(b) AS b, sum(n)::text AS n, avg(id), stddev(z) FROM (
    SELECT s, f, b, n, id, z FROM STREAMING t WHERE id <> 5) x GROUP BY s, f);
CREATE STREAM extremes AS (SELECT d, min(b), max(id), sum(n) FROM STREAMING INSERT t GROUP BY d);
CREATE STREAM spread AS (SELECT id / 2 AS half, sum(b) FROM STREAMING t GROUP BY 1);
INSERT INTO t SELECT i, nullif(i % 41 - 20, 7), CASE i % 5 WHEN 0 THEN 9223372036854775807 WHEN 1 THEN -9223372036854775807
    WHEN 2 THEN NULL ELSE i % 3 - 1 END, nullif(date '2020-01-01' + i % 13, '2020-01-05'), i % 3 = 0,
  CASE WHEN i % 997 = 0 THEN 1e30 WHEN i = 7777 THEN 'NaN' ELSE round(i % 100 - 50, i / 30000) END, i % 2
FROM generate_series(1, 70001) i;
-- check
DELETE FROM t WHERE id >= 30000 OR id % 4 = 1 OR s = 2;
UPDATE t SET s = -s, b = -b WHERE id % 3 = 0;
-- check below
-- check beyond
-- check dated
-- check sums
-- check spread
