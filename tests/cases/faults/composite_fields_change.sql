-- Stored composites keep their old bytes, and the sink must still find them.
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN pairs AS pair[];
CREATE TYPE nest AS (inside pairs);
CREATE TABLE things (id int PRIMARY KEY, x pair, y nest);
INSERT INTO things SELECT n, ROW(n % 4, 'b')::pair, ROW(ARRAY[ROW(n, 'c')::pair])::nest FROM generate_series(1, 9) n;
CREATE STREAM whole AS (SELECT * FROM STREAMING things);
CREATE STREAM flat AS (SELECT x FROM STREAMING things);
CREATE STREAM nested AS (SELECT y FROM STREAMING things);
ALTER TYPE pair ADD ATTRIBUTE c int;
DELETE FROM things WHERE id = 1;
-- check
DELETE FROM things WHERE id = 2;
UPDATE things SET x.c = 7 WHERE id = 3;
-- check
ALTER TYPE pair DROP ATTRIBUTE c, ADD ATTRIBUTE d int;
-- check
DELETE FROM things WHERE id IN (3, 4);
-- check
ALTER TYPE pair DROP ATTRIBUTE b;
-- check
DELETE FROM things;
-- check
