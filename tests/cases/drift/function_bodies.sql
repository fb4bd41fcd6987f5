-- The server records nothing of what a string body reaches: operators, overloads, types, text search configurations.
CREATE FUNCTION blend(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a + b';
CREATE OPERATOR <+> (FUNCTION = blend, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION kind_of(numeric) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'numeric' $$;
CREATE TYPE card AS (id int);
CREATE TEXT SEARCH CONFIGURATION "Notes" (COPY = english);
CREATE FUNCTION by_operator(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN v<+>10; END';
CREATE FUNCTION by_overload(v int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN kind_of(v); END';
CREATE FUNCTION by_type(v int) RETURNS text IMMUTABLE LANGUAGE sql AS
  $$ SELECT jsonb_populate_record(NULL::public.CARD, jsonb_build_object('id', v, 'a', 1, 'b', 2, 'c', 3))::text $$;
CREATE FUNCTION by_search(v text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT to_tsvector('"Notes"', v)::text $$;
CREATE FUNCTION by_proxy(v int) RETURNS int IMMUTABLE RETURN by_operator(v);
CREATE TABLE notes (id int PRIMARY KEY, body text);
INSERT INTO notes SELECT n, 'the ' || n || ' flying horses' FROM generate_series(1, 5) n;
CREATE STREAM operated AS (SELECT id, by_proxy(id) FROM STREAMING notes);
CREATE STREAM overloaded AS (SELECT id, by_overload(id) FROM STREAMING notes);
CREATE STREAM typed AS (SELECT id, by_type(id) FROM STREAMING notes);
CREATE STREAM searched AS (SELECT id, by_search(body) FROM STREAMING notes);
INSERT INTO notes VALUES (6, 'walking');
-- check
CREATE OR REPLACE FUNCTION blend(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a * b';
CREATE FUNCTION kind_of(float8) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'float' $$;
ALTER TYPE card ADD ATTRIBUTE a int;
ALTER TEXT SEARCH CONFIGURATION "Notes" ALTER MAPPING FOR asciiword WITH simple;
-- A session that has called a function keeps its choice of overload. So may one of the service's.
-- session second
-- check
DELETE FROM notes WHERE id = 1;
-- check
SET domino.following = on;
BEGIN;
DROP OPERATOR <+> (int, int);
CREATE OPERATOR <+> (FUNCTION = int4mi, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION kind_of(int) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'int' $$;
ALTER TYPE card ADD ATTRIBUTE b int;
ALTER TEXT SEARCH CONFIGURATION "Notes" DROP MAPPING FOR uint;
COMMIT;
-- session third
-- check
DELETE FROM notes WHERE id = 2;
-- check
