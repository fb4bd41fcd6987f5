-- A filter that ties a cross-joined dimension to a stream is its join condition, so that stream's rows read it.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE u (id int PRIMARY KEY, k int);
CREATE TABLE d (x int);
INSERT INTO t VALUES (1);
INSERT INTO u VALUES (1, 1);
INSERT INTO d VALUES (10);
CREATE STREAM untied AS (
  SELECT u.id, d.x FROM STREAMING t CROSS JOIN d JOIN STREAMING u ON u.k = t.id
);
CREATE STREAM tied AS (
  SELECT u.id, d.x FROM STREAMING t CROSS JOIN d JOIN STREAMING u ON u.k = t.id WHERE u.id < d.x
);
CREATE STREAM tied_outside AS (
  SELECT * FROM (SELECT u.id, d.x FROM STREAMING t CROSS JOIN d JOIN STREAMING u ON u.k = t.id) j WHERE id < x
);
-- check
UPDATE d SET x = 99;
INSERT INTO u VALUES (2, 1);
-- check untied = SELECT id, 10 x FROM u
-- check tied = SELECT id, CASE id WHEN 1 THEN 10 ELSE 99 END x FROM u
-- check tied_outside = TABLE tied
DELETE FROM t;
INSERT INTO t VALUES (1);
-- check untied = SELECT id, 99 x FROM u
-- check tied = SELECT id, CASE id WHEN 1 THEN 10 ELSE 99 END x FROM u
-- check tied_outside = TABLE tied
