-- The row is due only after the dimension has changed, and shows it as it was at the row's commit.
-- clock 2024-05-01 12:00:00
SET domino.dialect = extended;
CREATE TABLE dim (k int PRIMARY KEY, name text, until timestamptz);
CREATE TABLE t (id int PRIMARY KEY, k int, at timestamptz);
CREATE TABLE u (LIKE t INCLUDING ALL);
INSERT INTO dim VALUES (1, 'old', '2024-06-01');
CREATE STREAM tested AS (SELECT id FROM STREAMING t WHERE at < now() AND EXISTS (SELECT FROM dim WHERE dim.k = t.k AND until > now()));
CREATE STREAM nested AS (
  SELECT id, name FROM (SELECT * FROM STREAMING t WHERE at < now()) t LEFT JOIN dim ON dim.k = t.k AND until > now());
CREATE STREAM twice AS (
  SELECT id, (SELECT name FROM dim WHERE dim.k = t.k AND at < now()) AS a, (SELECT name FROM dim WHERE dim.k = t.k AND until > now()) AS b
  FROM STREAMING t);
CREATE STREAM joined_twice AS (
  SELECT id, a.name AS a, b.name AS b FROM STREAMING t LEFT JOIN dim a ON a.k = t.k AND at < now() LEFT JOIN dim b ON b.k = t.k AND b.until > now());
CREATE STREAM then_plain AS (
  SELECT id, a.name AS a, b.name AS b FROM STREAMING t LEFT JOIN dim a ON a.k = t.k AND at < now() LEFT JOIN dim b ON b.k = t.k);
CREATE STREAM united AS (
  SELECT id, name FROM (SELECT * FROM STREAMING t UNION ALL SELECT * FROM STREAMING u) c JOIN dim USING (k) WHERE at < now());
CREATE STREAM grouped AS (SELECT id, name FROM (SELECT DISTINCT id, k, at FROM STREAMING t) c JOIN dim USING (k) WHERE at < now());
INSERT INTO t VALUES (1, 1, '2024-05-02');
UPDATE dim SET name = 'new', until = '2024-01-01';
-- check tested = SELECT 1 WHERE false
-- clock 2024-05-03 12:00:00
-- check tested = VALUES (1)
-- check nested = VALUES (1, 'old')
-- check twice = VALUES (1, 'old', 'old')
-- check joined_twice = VALUES (1, 'old', 'old')
-- check then_plain = VALUES (1, 'old', 'old')
-- check united = VALUES (1, 'old')
-- check grouped = VALUES (1, 'old')
