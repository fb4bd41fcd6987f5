-- Which expressions are one key of GROUP BY.
SET domino.dialect = extended;
CREATE TABLE t (k int, x int);
CREATE TABLE u (k int);
INSERT INTO t VALUES (1, 1), (1, 2), (2, NULL);
CREATE STREAM two_names AS (SELECT k AS a, k AS b, count(*) FROM STREAMING t GROUP BY GROUPING SETS ((a), (b)));
CREATE STREAM one_set AS (SELECT k AS a, k AS b, grouping(k), count(*) FROM STREAMING t GROUP BY a, b);
CREATE STREAM by_subquery AS (
  SELECT x IN (SELECT k FROM STREAMING u) AS listed, count(*) FROM STREAMING t GROUP BY x IN (SELECT k FROM STREAMING u)
);
CREATE STREAM unlike AS (
  SELECT (SELECT count(*) FROM STREAMING u WHERE u.k = t.k) a, (SELECT count(*) FROM STREAMING u WHERE u.k = t.x) b FROM STREAMING t
);
-- error must appear in the GROUP BY clause
CREATE STREAM other_column AS (SELECT k IN (SELECT k FROM STREAMING u) FROM STREAMING t GROUP BY x IN (SELECT k FROM STREAMING u));
CREATE STREAM twin_columns AS (
  SELECT a, b, grouping(a) AS ga, grouping(b) AS gb, count(*)
  FROM (SELECT k AS a, k AS b FROM STREAMING t) r GROUP BY CUBE (a, b));
CREATE STREAM twin_aggregates AS (
  WITH r AS (SELECT sum(x) AS a, k, sum(x) AS b FROM STREAMING t GROUP BY k)
  SELECT sum(k), b + 1 AS next, grouping(b) FROM r GROUP BY ROLLUP (a, b));
CREATE STREAM twin_lateral AS (
  SELECT a, b, count(*) FROM STREAMING t, LATERAL (SELECT x + 1 AS a, x + 1 AS b) r GROUP BY GROUPING SETS ((a), (b)));
-- check
INSERT INTO t VALUES (3, 3);
INSERT INTO u VALUES (1), (3);
-- check
