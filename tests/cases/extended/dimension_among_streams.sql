-- A change of one stream does not bring a dimension's later rows into the rows of another.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, k int);
CREATE TABLE u (id int PRIMARY KEY, k int);
CREATE TABLE d (k int PRIMARY KEY, x int);
INSERT INTO t VALUES (1, 1), (2, 0);
INSERT INTO u VALUES (1, 1);
INSERT INTO d VALUES (1, 10);
CREATE STREAM left_joined AS (
  SELECT t.id, u.id uid, d.x FROM STREAMING t LEFT JOIN STREAMING u ON u.k = t.k LEFT JOIN d ON d.k = t.k AND d.x + 1 > 0
);
CREATE STREAM inner_joined AS (
  SELECT u.id, d.x FROM STREAMING t JOIN STREAMING u ON u.k = t.k LEFT JOIN d ON d.k = t.k + 0
);
CREATE STREAM by_element AS (
  SELECT u.id, d.x FROM STREAMING t JOIN STREAMING u ON u.k = t.k, unnest(ARRAY[t.k]) e JOIN d ON d.k = e
);
CREATE STREAM crossed_first AS (SELECT u.id, d.x FROM STREAMING t CROSS JOIN d JOIN STREAMING u ON u.k = t.k);
CREATE STREAM lateral_joined AS (
  SELECT u.id, z.x FROM STREAMING t JOIN STREAMING u ON u.k = t.k, LATERAL (SELECT max(x) x FROM d WHERE d.k <= t.k) z
);
CREATE STREAM over_join AS (
  SELECT u.id, (SELECT max(x / t.k) FROM d WHERE d.k <= t.k + 1) x FROM STREAMING t JOIN STREAMING u ON u.k = t.k WHERE t.k <> 0
);
CREATE STREAM subqueries AS (
  SELECT t.id, (SELECT count(*) FROM STREAMING u WHERE u.k = t.k) a, (SELECT count(*) FROM STREAMING u WHERE u.k >= t.k) b,
    (SELECT max(x) FROM d WHERE d.k <= t.k) x, (SELECT max(x) FROM d) y, 10 IN (SELECT x FROM d) z,
    CASE WHEN t.k <> 0 THEN (SELECT sum(x / t.k) FROM d) END w
  FROM STREAMING t
);
CREATE STREAM filtered AS (
  SELECT t.id FROM STREAMING t
  WHERE (SELECT count(*) FROM STREAMING u WHERE u.k = t.k) > 0 AND EXISTS (SELECT FROM d WHERE d.k <= t.k AND x = 10)
);
-- check
UPDATE d SET x = 99;
INSERT INTO u VALUES (2, 1);
-- check inner_joined = SELECT id, 10 x FROM u
-- check by_element = SELECT id, 10 x FROM u
-- check crossed_first = SELECT id, 10 x FROM u
-- check lateral_joined = SELECT id, 10 x FROM u
-- check over_join = SELECT id, 10 x FROM u
-- check subqueries = SELECT * FROM (VALUES (1, 2::int8, 2::int8, 10, 10, true, 10::int8), (2, 0, 2, NULL, 10, true, NULL)) v(id, a, b, x, y, z, w)
-- check filtered = SELECT 1 id
DELETE FROM u;
-- check left_joined = SELECT id, NULL::int uid, CASE k WHEN 1 THEN 10 END x FROM t
UPDATE t SET k = 1 WHERE id = 2;
-- check left_joined = SELECT id, NULL::int uid, CASE id WHEN 1 THEN 10 ELSE 99 END x FROM t
