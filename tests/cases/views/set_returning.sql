-- Functions that return sets, in FROM and in the select list.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, n int, s text, doc jsonb, tags text[], day date);
INSERT INTO t VALUES (1, 3, 'a,b', '{"k": [1, null], "rows": [{"x": 1, "y": "p"}, {}]}', '{p,q}', '2024-01-30'),
  (2, 0, '', '{"rows": []}', '{}', '2024-02-28'), (3, NULL, NULL, NULL, NULL, NULL);
CREATE TYPE pair AS (x int, y text);
CREATE FUNCTION halves(n int) RETURNS TABLE (half int, rest text) IMMUTABLE LANGUAGE plpgsql AS
  'BEGIN WHILE n > 0 LOOP half := n / 2; rest := n % 2; n := half; RETURN NEXT; END LOOP; END';
CREATE STREAM zipped AS (SELECT id, generate_series(1, n) * 2 AS a, unnest(tags) AS b, regexp_split_to_table(s, ',') AS c FROM STREAMING t);
CREATE STREAM inside AS (SELECT id, generate_series(1, generate_series(1, n)) AS a, (jsonb_each(doc)).key, halves(n)::text FROM STREAMING t);
CREATE STREAM grouped AS (SELECT unnest(tags) AS tag, count(*) FROM STREAMING t GROUP BY 1);
CREATE STREAM after_groups AS (SELECT DISTINCT generate_series(1, max(n)) AS a FROM STREAMING t ORDER BY 1 DESC LIMIT 2);
CREATE STREAM members AS (SELECT id, e.* FROM STREAMING t LEFT JOIN jsonb_each_text(doc) WITH ORDINALITY e ON e.key <> 'rows');
CREATE STREAM defined AS (SELECT id, r.*, p.y AS again FROM STREAMING t, jsonb_to_recordset(doc -> 'rows') r(x int, y varchar(3)),
  jsonb_populate_recordset(NULL::pair, doc -> 'rows') p);
CREATE STREAM own AS (SELECT id, h.* FROM STREAMING t LEFT JOIN halves(n) h ON true);
CREATE STREAM several AS (SELECT id, z.* FROM STREAMING t, ROWS FROM (halves(n), unnest(tags), upper(s)) WITH ORDINALITY z);
CREATE STREAM calendar AS (SELECT d::date, count(id) FROM generate_series(timestamp '2024-01-30', '2024-03-30', '1 month') d
  LEFT JOIN STREAMING t ON day <= d GROUP BY 1);
CREATE STREAM full_join AS (SELECT g, id FROM STREAMING t FULL JOIN generate_series(2.0, 4, 1) g ON g = id);
CREATE STREAM paths AS (SELECT id, jsonb_path_query(doc, '$.k[*]') AS a, (regexp_matches(s, '(.),?', 'g'))[1] AS b,
  generate_subscripts(tags, 1) AS c, json_array_elements(doc::json -> 'rows')::text AS d FROM STREAMING t);
CREATE STREAM arrays AS (SELECT id, ARRAY(SELECT u.s FROM STREAMING t u WHERE u.id < t.id ORDER BY u.id DESC) AS a,
  ARRAY(SELECT upper(tag) FROM unnest(tags) tag) AS b FROM STREAMING t);
-- check
UPDATE t SET n = 5, tags = '{q,NULL,a}', s = 'x,y,z,w' WHERE id = 2;
DELETE FROM t WHERE id = 1;
-- restart
INSERT INTO t VALUES (4, 1, 'k', '{"k": [{}], "rows": [{"y": "z"}]}', '{{b},{a}}', '2024-03-01');
-- check
-- error step size cannot equal zero
CREATE STREAM refused AS (SELECT generate_series(1, 2, n - n) FROM STREAMING t);
