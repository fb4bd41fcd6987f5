-- What a string body reaches cannot change under a stream with history. What it does not reach can.
CREATE FUNCTION blend(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a + b';
CREATE OPERATOR <+> (FUNCTION = blend, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION kind_of(numeric) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'numeric' $$;
CREATE TYPE card AS (id int);
CREATE TEXT SEARCH CONFIGURATION jottings (COPY = english);
CREATE FUNCTION by_operator(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN v <+> 10; END';
CREATE FUNCTION by_overload(v int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN kind_of(v); END';
CREATE FUNCTION by_type(v int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS
  'DECLARE c card; BEGIN c.id := v; RETURN to_jsonb(c); END';
CREATE FUNCTION by_search(v text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT to_tsvector('jottings', v)::text $$;
CREATE TABLE notes (id int PRIMARY KEY, body text);
INSERT INTO notes VALUES (1, 'flying horses');
CREATE STREAM operated AS (SELECT id, by_operator(id) FROM STREAMING INSERT notes);
CREATE STREAM overloaded AS (SELECT id, by_overload(id) FROM STREAMING INSERT notes);
CREATE STREAM typed AS (SELECT id, by_type(id) FROM STREAMING INSERT notes);
CREATE STREAM searched AS (SELECT id, by_search(body) FROM STREAMING INSERT notes);
CREATE STREAM bystander AS (SELECT id FROM STREAMING INSERT notes);
-- error would break stream.*operated
CREATE OR REPLACE FUNCTION blend(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a * b';
-- error would break stream.*operated
DO 'BEGIN DROP OPERATOR <+> (int, int); CREATE OPERATOR <+> (FUNCTION = int4mi, LEFTARG = int, RIGHTARG = int); END';
-- error would break stream.*overloaded
CREATE FUNCTION kind_of(int) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'int' $$;
-- error would break stream.*typed
ALTER TYPE card ADD ATTRIBUTE a int;
-- error would break stream.*searched
ALTER TEXT SEARCH CONFIGURATION jottings ALTER MAPPING FOR asciiword WITH simple;

-- A migration that is run twice replaces a function with itself.
CREATE OR REPLACE FUNCTION blend(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a + b';
ALTER FUNCTION blend COST 5;
CREATE OPERATOR <*> (FUNCTION = int4mul, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION kind_of_thing(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
CREATE TYPE postcard AS (id int);
ALTER TYPE postcard ADD ATTRIBUTE a int;
CREATE TEXT SEARCH CONFIGURATION spare (COPY = jottings);
ALTER TEXT SEARCH CONFIGURATION spare DROP MAPPING FOR asciiword;
INSERT INTO notes VALUES (2, 'swimming cows');
-- check

SET domino.following = on;
CREATE OR REPLACE FUNCTION blend(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a * b';
CREATE FUNCTION kind_of(int) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'int' $$;
ALTER TYPE card ADD ATTRIBUTE a int;
ALTER TEXT SEARCH CONFIGURATION jottings ALTER MAPPING FOR asciiword WITH simple;
-- session second
-- failed operated history
-- failed overloaded history
-- failed typed history
-- failed searched history
INSERT INTO notes VALUES (3, 'singing fish');
-- check operated = VALUES (1, 11), (2, 12)
-- check bystander
REFRESH STREAM operated DISCARD HISTORY;
REFRESH STREAM overloaded DISCARD HISTORY;
REFRESH STREAM typed DISCARD HISTORY;
REFRESH STREAM searched DISCARD HISTORY;
-- check
