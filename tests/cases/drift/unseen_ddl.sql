-- DDL for which the installed event triggers did not run is found all the same.
CREATE FUNCTION fee(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT v + 1';
CREATE TABLE trips (zone int, km int, PRIMARY KEY (zone, km)) PARTITION BY LIST (zone);
CREATE TABLE trips_1 PARTITION OF trips FOR VALUES IN (1);
CREATE TABLE trips_2 (LIKE trips INCLUDING ALL);
INSERT INTO trips VALUES (1, 5);
INSERT INTO trips_2 VALUES (2, 7);
CREATE STREAM fees AS (SELECT zone, fee(km) FROM STREAMING trips);
CREATE STREAM taken AS (SELECT zone, km FROM STREAMING INSERT trips);
SET domino.following = on;
BEGIN;
CREATE TABLE trips_3 PARTITION OF trips FOR VALUES IN (3);
INSERT INTO trips VALUES (3, 9);
COMMIT;
-- Nothing calls domino.sync() here, so the service has looked by itself.
-- failed taken gap
-- check fees
ALTER STREAM taken RESUME;
-- check
DROP STREAM taken;
ALTER TABLE trips ATTACH PARTITION trips_2 FOR VALUES IN (2);
-- check
UPDATE trips SET km = km + 1;
DROP TABLE trips_1;
-- check
CREATE OR REPLACE FUNCTION fee(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT v + 2';
-- check
-- stop
ALTER TABLE trips DETACH PARTITION trips_3;
CREATE OR REPLACE FUNCTION fee(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT v + 3';
-- start
-- check
