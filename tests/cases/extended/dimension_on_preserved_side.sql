-- An outer join cannot keep a dimension's rows, since no streamed row says when to read them.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, k int);
CREATE TABLE d (k int PRIMARY KEY, x int);
INSERT INTO t VALUES (1, 1), (2, 0);
INSERT INTO d VALUES (1, 10), (2, 20);
-- error keeps its rows when no streamed row matches
CREATE STREAM s AS (SELECT t.id, d.x FROM d LEFT JOIN STREAMING t ON t.k = d.k);
-- error keeps its rows when no streamed row matches
CREATE STREAM s AS (SELECT t.id, d.x FROM STREAMING t RIGHT JOIN d ON t.k = d.k);
-- error keeps its rows when no streamed row matches
CREATE STREAM s AS (SELECT t.id, d.x FROM STREAMING t FULL JOIN d ON t.k = d.k);
-- error keeps its rows when no streamed row matches
CREATE STREAM s AS (SELECT t.id, d.x FROM STREAMING t JOIN STREAMING t u ON u.id = t.id RIGHT JOIN d ON t.k = d.k);
CREATE STREAM s AS (SELECT t.id, d.x FROM d RIGHT JOIN STREAMING t ON t.k = d.k);
INSERT INTO t VALUES (3, 2);
-- check
