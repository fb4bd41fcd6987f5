-- What a body that is a string reaches by other ways than a plain call. Each check takes a new session, for an old
-- one keeps the plans that it has made.
CREATE TABLE items (id int PRIMARY KEY, n int);
INSERT INTO items VALUES (1, 4), (2, 7);
CREATE FUNCTION Größe(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 10';
CREATE SCHEMA live;
CREATE SCHEMA staged;
CREATE FUNCTION live.fee(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n * 2';
CREATE FUNCTION staged.fee(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n * 3';
CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = '0');
CREATE TABLE formats (price numeric(8, 1));
CREATE COLLATION house (locale = 'C');
CREATE TEXT SEARCH CONFIGURATION wording (COPY = english);
CREATE FUNCTION resembles(a int, b int) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT a < b';
CREATE OPERATOR ~~ (FUNCTION = resembles, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION summary(n int) RETURNS text IMMUTABLE LANGUAGE plpgsql SET default_text_search_config = 'public.wording' AS $$
DECLARE
  third formats.price%TYPE := n / 3.0;
BEGIN
  RETURN concat_ws(' ', Größe(n), live.fee(n), (SELECT total(m) FROM generate_series(1, n) m), third,
                   'B' || n < 'a' COLLATE house, to_tsvector('running ' || n), n LIKE 5);
END $$;
CREATE STREAM summaries AS (SELECT id, summary(n) FROM STREAMING items);
-- check
CREATE OR REPLACE FUNCTION Größe(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 20';
-- session letters
-- check
BEGIN;
ALTER SCHEMA live RENAME TO retired;
ALTER SCHEMA staged RENAME TO live;
COMMIT;
-- session schemas
-- check
CREATE OR REPLACE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = '100');
-- session aggregates
-- check
ALTER TABLE formats ALTER price TYPE numeric(8, 4);
-- session types
-- check
BEGIN;
DROP COLLATION house;
CREATE COLLATION house (provider = icu, locale = 'en');
COMMIT;
-- session collations
-- check
ALTER TEXT SEARCH CONFIGURATION wording ALTER MAPPING FOR asciiword WITH simple;
-- session settings
-- check
CREATE OR REPLACE FUNCTION resembles(a int, b int) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT a > b';
-- session operators
-- check

-- Two transactions replace functions of one stream, and neither waits for the other.
-- session letters
BEGIN;
CREATE OR REPLACE FUNCTION Größe(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 30';
-- session schemas
SET lock_timeout = '5s';
CREATE OR REPLACE FUNCTION live.fee(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n * 5';
-- session letters
ROLLBACK;
-- session last
-- check
