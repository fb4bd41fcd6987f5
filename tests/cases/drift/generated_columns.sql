-- A stored generated column keeps its value when what computed it changes. A stream computes it afresh, so that is refused.
CREATE FUNCTION tax(net int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT net / 10';
CREATE FUNCTION gross_of(net int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT net + tax(net)';
CREATE TEXT SEARCH CONFIGURATION wares (COPY = english);
CREATE TABLE bills (
  id int PRIMARY KEY, net int, what text,
  gross int GENERATED ALWAYS AS (gross_of(net)) STORED,
  terms tsvector GENERATED ALWAYS AS (to_tsvector('wares', what)) STORED
);
INSERT INTO bills VALUES (1, 100, 'candles'), (2, 200, 'matches');
CREATE STREAM nets AS (SELECT id, net FROM STREAMING bills);
CREATE STREAM owed AS (SELECT id, gross, terms FROM STREAMING bills);
-- error would break stream.*owed
CREATE OR REPLACE FUNCTION gross_of(net int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT net';
-- error would break stream.*owed
CREATE OR REPLACE FUNCTION tax(net int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT net / 5';
-- error would break stream.*owed
ALTER TEXT SEARCH CONFIGURATION wares ALTER MAPPING FOR asciiword WITH simple;
UPDATE bills SET net = 300 WHERE id = 2;
-- check
DROP STREAM owed;
CREATE OR REPLACE FUNCTION tax(net int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT net / 5';
-- error generated column
CREATE STREAM owed AS (SELECT id, gross FROM STREAMING bills);
UPDATE bills SET net = net;
CREATE STREAM owed AS (SELECT id, gross FROM STREAMING bills);
-- check
SET domino.following = on;
CREATE OR REPLACE FUNCTION tax(net int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT net / 2';
RESET domino.following;
-- failed owed generat
-- check owed
DELETE FROM bills WHERE id = 1;
-- check nets
