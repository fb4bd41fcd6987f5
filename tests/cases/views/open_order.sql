-- An aggregate without ORDER BY has an order that depends on the rows alone, and those of one query agree.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, s text);
INSERT INTO t VALUES (3, 'a'), (1, 'c'), (2, 'b');
CREATE STREAM s AS (SELECT array_agg(id) AS ids, array_agg(s) AS texts, string_agg(s, '') AS joined FROM STREAMING t);
CREATE VIEW pairs AS SELECT u.* FROM s, unnest(ids, texts, regexp_split_to_array(joined, '')) u(id, s, letter);
-- check pairs = SELECT id, s, s FROM t
CREATE TABLE earlier AS TABLE s;
DELETE FROM t WHERE id = 3;
-- check pairs = SELECT id, s, s FROM t
INSERT INTO t VALUES (3, 'a');
-- check s = TABLE earlier
REFRESH STREAM s;
-- check s = TABLE earlier
