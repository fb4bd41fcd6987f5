-- A subquery's order reaches the LIMIT, DISTINCT ON, window or aggregate above it.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, g int, at int);
INSERT INTO t SELECT i, i % 2, i * 7 % 11 FROM generate_series(1, 9) i;
CREATE VIEW newest AS SELECT id, g FROM t ORDER BY g, at DESC;
CREATE STREAM limited AS (SELECT id FROM STREAMING newest WHERE id > 1 LIMIT 3);
CREATE STREAM latest AS (SELECT DISTINCT ON (g) g, id FROM STREAMING newest);
CREATE STREAM numbered AS (SELECT id, row_number() OVER () AS n, lag(id) OVER () AS before FROM STREAMING newest);
CREATE STREAM listed AS (SELECT g, array_agg(id), json_agg(n)::text FROM STREAMING newest n GROUP BY g);
-- check
UPDATE t SET at = 20 + id WHERE id IN (2, 5);
DELETE FROM t WHERE id = 3;
-- check
