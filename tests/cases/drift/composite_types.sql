-- A stream follows every composite type that the server computes with, wherever the type occurs.
CREATE TYPE sender AS (name text);
CREATE TABLE blank (name text);
CREATE TYPE place AS (city text, zip int);
CREATE TYPE leg AS (hours int, goal place);
CREATE TYPE spare AS (a int);
CREATE TABLE parcels (id int PRIMARY KEY, form jsonb, route leg[]);
INSERT INTO parcels
SELECT n, jsonb_build_object('name', 'n' || n, 'phone', n, 'floor', -n), ARRAY[(n, ('Oslo', n)::place)::leg] FROM generate_series(1, 6) n;
CREATE STREAM by_type AS (SELECT id, to_jsonb(jsonb_populate_record(NULL::sender, form)) AS doc FROM STREAMING parcels);
CREATE STREAM by_table AS (SELECT id, to_jsonb(jsonb_populate_record(NULL::blank, form)) AS doc FROM STREAMING parcels);
CREATE STREAM nested AS (SELECT id, to_jsonb(route) AS doc FROM STREAMING parcels);
-- No row changes before the first check, so no retraction can give the change away.
ALTER TYPE sender ADD ATTRIBUTE phone int;
ALTER TABLE blank ADD phone int;
ALTER TYPE place RENAME ATTRIBUTE zip TO code;
-- check
ALTER TYPE sender DROP ATTRIBUTE phone, ADD ATTRIBUTE phone text;
ALTER TABLE blank RENAME phone TO floor;
DELETE FROM parcels WHERE id = 1;
-- check
SET domino.following = on;
ALTER TYPE sender DROP ATTRIBUTE name;
ALTER TABLE blank DROP name;
ALTER TYPE leg RENAME ATTRIBUTE goal TO destination;
RESET domino.following;
-- check

CREATE STREAM forms_taken AS (
  SELECT id, to_jsonb(jsonb_populate_record(NULL::sender, form)) AS doc FROM STREAMING INSERT parcels
);
CREATE STREAM routes_taken AS (SELECT id, to_jsonb(route) AS doc FROM STREAMING INSERT parcels);
CREATE STREAM passed_on AS (SELECT id, route FROM STREAMING INSERT parcels);
-- error would break stream.*forms_taken
ALTER TYPE sender ADD ATTRIBUTE floor int;
-- error would break stream.*routes_taken
ALTER TYPE place RENAME ATTRIBUTE city TO town;
ALTER TYPE spare ADD ATTRIBUTE b int;
ALTER TYPE place OWNER TO CURRENT_USER;
COMMENT ON TYPE sender IS 'who pays';
INSERT INTO parcels VALUES (7, '{"phone": 7}', '{}');
-- check
SET domino.following = on;
ALTER TYPE sender ADD ATTRIBUTE floor int;
RESET domino.following;
-- failed forms_taken history
-- check forms_taken = SELECT id, jsonb_build_object('phone', id::text) FROM parcels
-- A field's name is nothing to a stream that only passes the value on.
DROP STREAM routes_taken;
ALTER TYPE place RENAME ATTRIBUTE city TO town;
REFRESH STREAM forms_taken DISCARD HISTORY;
INSERT INTO parcels VALUES (8, '{"floor": 8}', ARRAY[(8, ('Bern', 8)::place)::leg]);
-- check
