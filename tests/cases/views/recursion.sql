-- WITH RECURSIVE under inserts and deletes, over a graph with cycles.
SET domino.dialect = extended;
CREATE TABLE edges (a int, b int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (1, 2);
CREATE RECURSIVE VIEW reach (a, b) AS SELECT a, b FROM edges UNION SELECT r.a, e.b FROM reach r JOIN edges e ON e.a = r.b;
CREATE STREAM closure AS (SELECT * FROM STREAMING reach);
CREATE STREAM walks AS (WITH RECURSIVE w(node) AS (SELECT 1 UNION ALL SELECT b FROM w JOIN STREAMING edges ON a = node)
  SEARCH DEPTH FIRST BY node SET place CYCLE node SET looped TO 'yes' DEFAULT 'no' USING path
  SELECT node, looped, to_jsonb(path) AS path, to_jsonb(place) AS place, dense_rank() OVER (ORDER BY place) FROM w);
CREATE STREAM paths AS (WITH RECURSIVE p AS (
    SELECT ARRAY[a, b] AS nodes, a::text AS label FROM STREAMING edges WHERE a = 1
    UNION ALL SELECT nodes || b, format('%s/%s', label, a) FROM p JOIN STREAMING edges ON a = nodes[cardinality(nodes)] WHERE b <> ALL (nodes))
  SELECT * FROM p);
CREATE STREAM nested AS (WITH RECURSIVE n(node, parent) AS (
  SELECT 1, '{}'::jsonb UNION ALL SELECT b, to_jsonb(n) FROM n JOIN STREAMING edges ON a = node AND b > a) TABLE n);
CREATE STREAM each_row AS (SELECT a, b, (WITH RECURSIVE up(n) AS (SELECT e.b UNION SELECT x.b FROM up JOIN STREAMING edges x ON x.a = n)
  SELECT count(*) FROM up) AS reached FROM STREAMING edges e);
-- check
DELETE FROM edges WHERE (a, b) = (1, 2);
-- check
INSERT INTO edges VALUES (1, 4), (5, 3), (6, 6);
-- restart
-- check
UPDATE edges SET b = 6 WHERE a = 4;
-- check
TRUNCATE edges;
-- check
CREATE STREAM endless AS (WITH RECURSIVE w(node) AS (SELECT 1 UNION ALL SELECT b FROM w JOIN STREAMING edges ON a = node) SELECT * FROM w);
INSERT INTO edges VALUES (1, 2);
-- check
INSERT INTO edges VALUES (2, 1);
-- failed endless has not ended after 100000 levels
-- check closure
DELETE FROM edges WHERE a = 2;
ALTER STREAM endless RESUME;
-- check
