-- Rows that tie may come in any order, but in the same one wherever a relation is used.
SET domino.dialect = extended;
CREATE TABLE t (k int, x int, b int);
CREATE TABLE o (k int);
INSERT INTO t VALUES (1, 1, 9), (1, 2, 5), (1, 3, 10);
INSERT INTO o VALUES (1);
CREATE STREAM distinct_on AS (
  WITH w AS (SELECT DISTINCT ON (k) k, x, b FROM STREAMING t) SELECT b FROM w WHERE k = 1 EXCEPT SELECT b FROM w WHERE x > 0
);
CREATE STREAM limited AS (
  WITH w AS (SELECT k, x, b FROM STREAMING INSERT t ORDER BY k LIMIT 1) SELECT b FROM w EXCEPT SELECT b FROM w WHERE x > 0
);
CREATE STREAM numbered AS (
  WITH w AS (SELECT x, b, row_number() OVER (ORDER BY k) n FROM STREAMING INSERT t)
  SELECT b, n FROM w EXCEPT SELECT b, n FROM w WHERE x > 0
);
CREATE STREAM of_dimension AS (
  WITH w AS (SELECT k, x, b FROM t ORDER BY k LIMIT 1)
  SELECT o.k FROM STREAMING o JOIN w v ON v.k = o.k JOIN w ON w.k = o.k WHERE w.x > 0 AND v.b <> w.b
);
CREATE STREAM correlated AS (
  SELECT z.b FROM STREAMING o, LATERAL (
    WITH w AS (SELECT x, b FROM STREAMING INSERT t WHERE t.k = o.k ORDER BY k LIMIT 1)
    SELECT b FROM w EXCEPT SELECT b FROM w WHERE x > 0) z
);
CREATE STREAM correlated_window AS (
  SELECT z.b FROM STREAMING o, LATERAL (
    WITH w AS (SELECT x, b, lag(b) OVER (ORDER BY k) n, rank() OVER (ORDER BY k) r FROM STREAMING INSERT t WHERE t.k = o.k)
    SELECT b, n, r FROM w EXCEPT SELECT b, n, 1 FROM w WHERE x > 0) z
);
-- error agree among rows that tie
CREATE STREAM unsettled AS (
  SELECT z.b FROM STREAMING o, LATERAL (
    WITH w AS (SELECT x, last_value(b) OVER (ORDER BY k) b FROM STREAMING t WHERE t.k = o.k)
    SELECT b FROM w EXCEPT SELECT b FROM w WHERE x > 0) z
);
-- check
CREATE STREAM totals AS (
  SELECT x, sum(b) b FROM (SELECT x, b FROM STREAMING INSERT t ORDER BY k LIMIT 1) z GROUP BY ROLLUP (x)
);
CREATE STREAM whole_row AS (
  SELECT count(*) FROM STREAMING INSERT t WHERE (x, b) = (SELECT x, b FROM STREAMING INSERT t ORDER BY k LIMIT 1)
);
-- check totals = SELECT x, (SELECT max(b) FROM totals) b FROM totals
-- check whole_row
INSERT INTO t VALUES (1, 4, 1);
-- check totals = SELECT x, (SELECT max(b) FROM totals) b FROM totals
-- check distinct_on
-- check numbered
-- check correlated
