-- After a restart the joins' state is on disk, so they take the rows of a large step in the order of their keys.
SET domino.dialect = extended;
CREATE TABLE a (id int PRIMARY KEY, k int, name text);
CREATE TABLE b (id int PRIMARY KEY, k int, name text);
INSERT INTO a SELECT n, n * 7 % 9000, 'name ' || n FROM generate_series(1, 12000) n;
INSERT INTO b SELECT n, n * 3 % 8000, 'name ' || n * 2 FROM generate_series(1, 12000) n;
CREATE STREAM chain AS (
  SELECT a.k % 10 AS digit, count(*), min(c.name), sum(1000 / (c.k + 1))
  FROM STREAMING a JOIN STREAMING b USING (k) JOIN STREAMING a c ON c.id = b.id GROUP BY 1);
CREATE STREAM padded AS (SELECT a.id, b.id AS other FROM STREAMING a FULL JOIN STREAMING b USING (name));
CREATE STREAM laned AS (SELECT k, a.id, b.name FROM STREAMING a JOIN STREAMING b USING (k)) DISTRIBUTED BY (k);
CREATE STREAM reached AS (
  WITH RECURSIVE r AS (SELECT k, 0 AS depth FROM STREAMING a
                       UNION SELECT b.k, depth + 1 FROM r JOIN STREAMING b ON b.id = r.k WHERE depth < 2) TABLE r);
-- check
-- stop
BEGIN;
UPDATE a SET k = k + 1, name = 'name ' || id * 3 WHERE id % 3 > 0;
DELETE FROM b WHERE id % 4 = 0;
INSERT INTO b SELECT n, n % 9000, 'name ' || n FROM generate_series(20001, 26000) n;
UPDATE b SET k = nullif(k % 5000, 7) WHERE id % 2 = 1;
DELETE FROM a WHERE id % 5 = 0;
COMMIT;
-- start
-- check
-- restart
UPDATE b SET k = id;
-- check
