-- The event triggers run under the settings of whoever runs DDL, and must come to the same verdicts.
CREATE TYPE mood AS ENUM ('calm');
CREATE FUNCTION inner_part(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT v + 1';
CREATE FUNCTION outer_part(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT inner_part (v)';
CREATE DOMAIN tag AS text CHECK (VALUE !~ '\s');
CREATE TABLE days (day int, feeling mood, note text, twice int GENERATED ALWAYS AS (day * 2) STORED) PARTITION BY RANGE (day);
CREATE TABLE days_0 PARTITION OF days FOR VALUES FROM (0) TO (10);
CREATE STREAM diary AS (SELECT day, feeling, twice, outer_part(day), note::tag::text FROM STREAMING days WITH NO DATA)
  PARTITION BY RANGE (day);
CREATE TABLE diary_0 PARTITION OF diary FOR VALUES FROM (0) TO (10);
INSERT INTO days VALUES (1, 'calm', 'a\b');
-- check
-- A new session, for a routine's text is read at its first call.
-- session legacy
SET standard_conforming_strings = off;
SET quote_all_identifiers = on;
SET array_nulls = off;
SET transform_null_equals = on;
SET xmloption = document;
CREATE FUNCTION unrelated() RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE TABLE unread (v int);
ALTER TABLE unread ADD w int;
DROP TABLE unread;
ALTER FUNCTION outer_part COST 7;
ALTER TYPE mood ADD VALUE 'wild';
CREATE TABLE diary_1 PARTITION OF diary FOR VALUES FROM (10) TO (20);
CREATE TABLE days_1 PARTITION OF days FOR VALUES FROM (10) TO (20);
ALTER TABLE diary OWNER TO CURRENT_USER;
ALTER TABLE days RENAME TO all_days;
ALTER TABLE all_days RENAME TO days;
-- error would break stream.*diary
CREATE OR REPLACE FUNCTION inner_part(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT v + 2';
-- error internal_modify
ALTER TABLE diary ADD extra int;
-- error internal_modify
DELETE FROM diary_1;
INSERT INTO days VALUES (11, 'wild', 'c');
UPDATE days SET day = day + 1;
-- check
-- session main
CREATE FUNCTION also_unrelated() RETURNS int LANGUAGE sql AS 'SELECT 1';
DELETE FROM days WHERE day = 2;
-- check
