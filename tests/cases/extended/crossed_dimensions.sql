-- A key between two dimensions ties neither to a stream, so a cross join reads them where it is written.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE u (id int PRIMARY KEY, k int);
CREATE TABLE d (k int PRIMARY KEY);
CREATE TABLE e (k int PRIMARY KEY, x int);
INSERT INTO t VALUES (1);
INSERT INTO u VALUES (1, 1);
INSERT INTO d VALUES (1);
INSERT INTO e VALUES (1, 10);
CREATE STREAM crossed AS (
  SELECT u.id, e.x FROM STREAMING t CROSS JOIN d JOIN e ON e.k = d.k JOIN STREAMING u ON u.k = t.id
);
CREATE STREAM keyed AS (
  SELECT u.id, e.x FROM STREAMING t, e, d, STREAMING u WHERE e.k = d.k AND d.k = u.k AND u.k = t.id
);
-- check
UPDATE e SET x = 99;
INSERT INTO u VALUES (2, 1);
-- check crossed = SELECT id, 10 x FROM u
-- check keyed = SELECT id, CASE id WHEN 1 THEN 10 ELSE 99 END x FROM u
