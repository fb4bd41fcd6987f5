-- Less common ways to write a subquery.
SET domino.dialect = extended;
CREATE TABLE t (k int, x int);
CREATE TABLE u (k int, x int);
INSERT INTO t VALUES (1, 2), (3, 4), (3, NULL);
CREATE STREAM row_equal AS (SELECT k FROM STREAMING t WHERE (k, x) = (SELECT max(k), max(x) FROM STREAMING t));
CREATE STREAM row_less AS (
  SELECT k, (k, x) < (SELECT u.k, u.x FROM STREAMING u WHERE u.k >= t.k ORDER BY 1, 2 LIMIT 1) AS less FROM STREAMING t
);
-- error subquery has too few columns
CREATE STREAM narrow AS (SELECT k FROM STREAMING t WHERE (k, x) = (SELECT max(k) FROM STREAMING u));
-- check
INSERT INTO u VALUES (1, 1), (3, 5);
INSERT INTO t VALUES (2, 0), (4, 4);
-- check
