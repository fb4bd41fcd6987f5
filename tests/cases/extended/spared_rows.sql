-- An expression does not fail on a row that PostgreSQL never shows it.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8);
CREATE TABLE u (x int);
INSERT INTO t VALUES (1, 2, 2);
INSERT INTO u VALUES (1), (0);
CREATE STREAM having_numeric AS (SELECT n, sum(id / n) FROM STREAMING t GROUP BY n HAVING n <> 0);
CREATE STREAM having_float AS (SELECT f, sum(id / f) FROM STREAMING t GROUP BY f HAVING f > 0 OR f IS NULL);
CREATE STREAM having_list AS (SELECT n, sum(id / n) FROM STREAMING t GROUP BY n HAVING n IN (2, 4));
-- check
INSERT INTO t VALUES (2, 0, 0), (3, 4, NULL), (4, 2.0, 2);
INSERT INTO u VALUES (3), (NULL);
-- check
