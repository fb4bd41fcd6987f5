-- An expression does not fail on a row that PostgreSQL never shows it.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8);
CREATE TABLE u (x int);
INSERT INTO t VALUES (1, 2, 2);
INSERT INTO u VALUES (1), (0);
CREATE STREAM having_numeric AS (SELECT n, sum(id / n) FROM STREAMING t GROUP BY n HAVING n <> 0);
CREATE STREAM having_float AS (SELECT f, sum(id / f) FROM STREAMING t GROUP BY f HAVING f > 0 OR f IS NULL);
CREATE STREAM having_list AS (SELECT n, sum(id / n) FROM STREAMING t GROUP BY n HAVING n IN (2, 4));
CREATE STREAM unmatched AS (
  SELECT t.id, z.q FROM STREAMING t LEFT JOIN (SELECT x, 6 / x q FROM STREAMING u) z ON z.x = t.id
);
CREATE STREAM padded AS (
  SELECT t.id, z.q, z.r FROM STREAMING t
  LEFT JOIN (SELECT x, coalesce(x + 1, 7) q, 6 / coalesce(x, 0) r FROM STREAMING u WHERE x > 0) z ON z.x = t.id
);
CREATE STREAM exists_rows AS (
  SELECT x, EXISTS (SELECT DISTINCT 6 / v.x FROM STREAMING u v WHERE v.x = u.x) a,
    EXISTS (SELECT 6 / v.x FROM STREAMING u v WHERE v.x = u.x ORDER BY 1 LIMIT 2) b,
    EXISTS (SELECT FROM STREAMING u v WHERE v.x = u.x LIMIT 0) c,
    EXISTS (SELECT DISTINCT v.x FROM STREAMING u v WHERE v.x <= u.x OFFSET 1) d
  FROM STREAMING u
);
-- check
INSERT INTO t VALUES (2, 0, 0), (3, 4, NULL), (4, 2.0, 2);
INSERT INTO u VALUES (3), (NULL);
-- check
