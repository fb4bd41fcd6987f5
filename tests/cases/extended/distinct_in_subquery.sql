-- DISTINCT compares by value, while a subquery tells apart the spellings of the outer columns that it uses.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, n numeric);
CREATE TABLE u (id int PRIMARY KEY, n numeric);
INSERT INTO t VALUES (9, 5.0), (8, 5.00), (7, NULL);
INSERT INTO u VALUES (1, 1.0), (2, 1.00);
CREATE STREAM by_integer AS (SELECT id, (SELECT count(DISTINCT n) FROM STREAMING u WHERE u.id < t.id) FROM STREAMING t);
CREATE STREAM by_numeric AS (
  SELECT id, (SELECT count(DISTINCT n) FROM STREAMING u WHERE u.id <= scale(t.n) + 1) FROM STREAMING t
);
CREATE STREAM grouped AS (
  SELECT t.id, z.* FROM STREAMING t,
    LATERAL (SELECT u.id > 2 AS late, count(DISTINCT u.n), sum(DISTINCT u.n) FROM STREAMING u WHERE u.n < t.n GROUP BY 1) z
);
-- check
INSERT INTO u VALUES (3, 2), (4, 2.0);
INSERT INTO t VALUES (6, 5.000);
-- check
DELETE FROM t WHERE id = 9;
DELETE FROM u WHERE id = 1;
-- check
