-- Whole rows, and keys and orders of types that have parts.
SET domino.dialect = extended;
CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE place AS (city text, n numeric, m mood);
CREATE TABLE t (id int PRIMARY KEY, p place, r numrange, ip inet, path ltree, words tsvector);
INSERT INTO t VALUES (1, '(a,1.0,glad)', '[1,2)', '10.0.0.1/8', 'a.b', 'a:1 b'), (2, '(a,1.0,glad)', '[1,2)', '10.0.0.1', 'a', 'b'),
  (3, '(a,,sad)', 'empty', '::1', 'a.b', 'b'), (4, NULL, '(,2]', '9.0.0.0/7', 'ab', NULL), (5, '(,,)', '[1,)', NULL, '', 'a:2 b');
CREATE TABLE u (id int PRIMARY KEY, v int);
INSERT INTO u VALUES (1, 1), (2, NULL);
CREATE STREAM ranks AS (SELECT id, rank() OVER (ORDER BY p) AS a, rank() OVER (ORDER BY r DESC) AS b, rank() OVER (ORDER BY ip) AS c,
  rank() OVER (ORDER BY path) AS d, rank() OVER (ORDER BY words) AS e, rank() OVER (ORDER BY (path, id)) AS f FROM STREAMING t);
CREATE STREAM groups AS (SELECT p, r, path, words, count(*) FROM STREAMING t GROUP BY GROUPING SETS (p, r, path, words));
CREATE STREAM matched AS (SELECT a.id, b.id AS other FROM STREAMING t a JOIN STREAMING t b ON a.p = b.p);
CREATE STREAM documents AS (SELECT to_jsonb(t) AS a, row_to_json(u)::text AS b, u IS NULL AS c, u IS NOT NULL AS d,
  (SELECT to_jsonb(x) FROM (SELECT t.id AS "Id", (t.p).m, u.v) x) AS e FROM STREAMING t LEFT JOIN STREAMING u USING (id));
CREATE STREAM lists AS (SELECT jsonb_agg(u ORDER BY id) FROM STREAMING u);
CREATE STREAM elements AS (SELECT to_jsonb(e) FROM STREAMING t, unnest(ARRAY[p]) e);
CREATE STREAM counts AS (SELECT count(u.*), count(DISTINCT (t.p, t.r)) AS kinds FROM STREAMING t LEFT JOIN STREAMING u USING (id));
-- check
UPDATE t SET p.m = 'sad', ip = '::2' WHERE id = 2;
DELETE FROM t WHERE id = 4;
-- check
ALTER TABLE u ADD w text DEFAULT 'new';
-- check
ALTER TABLE u RENAME w TO z;
-- check
ALTER TABLE u ALTER z TYPE text USING upper(z);
-- check
CREATE FUNCTION v_of(u) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1.v; END';
CREATE STREAM called AS (SELECT v_of(u) FROM STREAMING u);
CALL domino.alter_source('ALTER TABLE u ADD n int DEFAULT 3');
-- check
ALTER TABLE u DROP z;
UPDATE u SET v = 7;
-- check
-- The server prints this view with other names for the columns than its rows have.
CREATE VIEW doubled AS SELECT to_jsonb(x) FROM (SELECT * FROM t JOIN u ON u.id = t.id) x;
-- error different names
CREATE STREAM refused AS (SELECT * FROM STREAMING doubled);
