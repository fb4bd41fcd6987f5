-- A retraction that raises an error which its insertion did not raise is drift, whatever on_error says.
CREATE TABLE rates (item int PRIMARY KEY, rate int);
INSERT INTO rates VALUES (1, 10), (2, 20), (3, 30);
CREATE FUNCTION rate_of(wanted int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
  'BEGIN RETURN (SELECT rate FROM rates WHERE item = wanted); END';
CREATE TABLE sales (id int PRIMARY KEY, shop int, item int);
INSERT INTO sales VALUES (1, 1, 1), (2, 1, 2), (3, 1, 3);
CREATE STREAM strict AS (SELECT id, 600 / rate_of(item) AS units FROM STREAMING sales);
CREATE STREAM lenient AS (SELECT id, 600 / rate_of(item) AS units FROM STREAMING sales) WITH (on_error = skip);
CREATE STREAM summed AS (SELECT shop, sum(600 / rate_of(item)) AS units FROM STREAMING sales GROUP BY shop) WITH (on_error = skip);
UPDATE rates SET rate = 0 WHERE item = 1;
DELETE FROM sales WHERE id = 1;
-- check
-- check domino.stream_errors = SELECT * FROM domino.stream_errors WHERE false
CREATE VIEW counts AS SELECT DISTINCT drifts FROM domino.streams;
-- check counts = VALUES (1)
-- An error that was there is retracted without drift.
INSERT INTO sales VALUES (4, 1, 1);
-- failed strict division by zero
-- check lenient = VALUES (2, 30), (3, 20)
DELETE FROM sales WHERE id = 4;
ALTER STREAM strict RESUME;
-- check
-- check counts = VALUES (1)
