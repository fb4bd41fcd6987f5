-- Thousands of rows under one key, or under none, in state that is on disk when they change.
SET domino.dialect = extended;
CREATE TABLE few (id int PRIMARY KEY, k int);
CREATE TABLE many (id int PRIMARY KEY, k int, v int, t text);
CREATE PROCEDURE grow(first int, last int) LANGUAGE sql AS $$
  INSERT INTO many SELECT n, n % 2, hashint4(n) % 5000, md5(n::text) FROM generate_series(first, last) n;
$$;
INSERT INTO few VALUES (1, 0), (2, 1);
CALL grow(1, 4000);

CREATE STREAM crossed AS (SELECT few.id, many.t FROM STREAMING few, STREAMING many);
CREATE STREAM unequal AS (SELECT count(*), min(t) FROM STREAMING few JOIN STREAMING many ON few.id < v);
CREATE STREAM keyed AS (SELECT few.id, t FROM STREAMING few FULL JOIN STREAMING many USING (k));
CREATE STREAM absent AS (SELECT id FROM STREAMING few WHERE id NOT IN (SELECT v FROM STREAMING many));
CREATE STREAM above AS (SELECT id FROM STREAMING many WHERE v > (SELECT avg(v) + 4000 FROM STREAMING many));
CREATE STREAM extremes AS (SELECT min(t), max(v), count(DISTINCT v) FROM STREAMING many);
CREATE STREAM listed AS (SELECT k, md5(string_agg(t, '' ORDER BY t)) FROM STREAMING many GROUP BY k);
CREATE STREAM top AS (SELECT id, t FROM STREAMING many ORDER BY t LIMIT 500 OFFSET 100);
CREATE STREAM running AS (SELECT id, sum(v) OVER (ORDER BY t), rank() OVER (PARTITION BY k ORDER BY v) FROM STREAMING many);
CREATE STREAM common AS (SELECT v FROM STREAMING many WHERE k = 0 INTERSECT ALL SELECT v FROM STREAMING many WHERE k = 1);
-- check

-- flags --memory 4MB
CALL grow(4001, 20000);
INSERT INTO few VALUES (3, 0);
-- check
DELETE FROM many WHERE id % 3 > 0;
UPDATE few SET k = 1 - k;
-- check

-- stop
-- start
CALL grow(20001, 24000);
-- check
UPDATE many SET v = v + 1, k = 0 WHERE id % 5 = 0;
DELETE FROM few WHERE id = 1;
-- check
DELETE FROM many;
INSERT INTO few VALUES (4, 0);
-- check
