-- A domain's constraints, and the functions that they call, decide which rows a cast lets through.
CREATE FUNCTION ceiling_of_grades() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 4';
CREATE DOMAIN grade AS int CONSTRAINT low CHECK (VALUE >= 1);
CREATE DOMAIN final_grade AS grade;
CREATE DOMAIN spare AS int;
CREATE TABLE exams (id int PRIMARY KEY, points int);
INSERT INTO exams VALUES (1, 0), (2, 2), (3, 5), (4, 9), (5, NULL);
CREATE STREAM graded AS (SELECT id, points::final_grade::int AS points FROM STREAMING exams) WITH (on_error = skip);
-- check graded = SELECT * FROM exams WHERE id <> 1
ALTER DOMAIN grade DROP CONSTRAINT low;
-- check graded
ALTER DOMAIN grade ADD CONSTRAINT high CHECK (VALUE <= ceiling_of_grades());
-- check graded = SELECT * FROM exams WHERE id IN (1, 2, 5)
CREATE OR REPLACE FUNCTION ceiling_of_grades() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 6';
-- check graded = SELECT * FROM exams WHERE id <> 4
SET domino.following = on;
ALTER DOMAIN grade SET NOT NULL;
RESET domino.following;
-- check graded = SELECT * FROM exams WHERE id <= 3
DELETE FROM exams WHERE id >= 4;
-- check graded
-- check domino.stream_errors = SELECT * FROM domino.stream_errors WHERE false

-- What Domino computes and writes with a domain does not keep it from getting a constraint.
CREATE DOMAIN price AS int;
CREATE TABLE tags (amount price);
INSERT INTO tags VALUES (1), (NULL);
CREATE STREAM printed AS (SELECT amount, format('%s', amount) FROM STREAMING tags);
ALTER DOMAIN price ADD CHECK (VALUE > 0);
-- check printed

CREATE STREAM taken AS (SELECT id, points::final_grade::int AS points FROM STREAMING INSERT exams);
-- error would break stream.*taken
ALTER DOMAIN grade DROP CONSTRAINT high;
-- error would break stream.*taken
ALTER DOMAIN final_grade ADD CHECK (VALUE <> 3);
-- error would break stream.*taken
CREATE OR REPLACE FUNCTION ceiling_of_grades() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 7';
ALTER DOMAIN spare ADD CHECK (VALUE > 0);
ALTER DOMAIN grade SET DEFAULT 1;
ALTER DOMAIN grade RENAME CONSTRAINT high TO highest;
INSERT INTO exams VALUES (6, 6);
-- check
SET domino.following = on;
ALTER DOMAIN grade DROP CONSTRAINT highest;
RESET domino.following;
-- failed taken history
DROP STREAM taken;

-- A stream that only passes values on lets the domain change, and retracts a value that the domain now forbids.
CREATE DOMAIN age AS int;
CREATE TABLE pupils (id int PRIMARY KEY, years age);
CREATE STREAM enrolled AS (SELECT id, years FROM STREAMING pupils WITH NO DATA);
INSERT INTO pupils VALUES (1, 9), (2, -9), (3, -1);
-- check
ALTER DOMAIN age ADD CHECK (VALUE > 0) NOT VALID;
DELETE FROM pupils WHERE id = 2;
UPDATE pupils SET years = 1 WHERE id = 3;
-- check
