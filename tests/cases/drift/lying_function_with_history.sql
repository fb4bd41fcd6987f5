-- A stream with history cannot be computed again, so drift fails it at its last good state. A ledger takes back
-- what it recorded, so only what is computed after one can drift.
CREATE TABLE rates (item int PRIMARY KEY, rate int);
INSERT INTO rates VALUES (1, 10), (2, 20), (3, 30);
CREATE FUNCTION rate_of(wanted int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
  'BEGIN RETURN (SELECT rate FROM rates WHERE item = wanted); END';
CREATE TABLE sales (id int PRIMARY KEY, shop int, item int);
SET domino.dialect = extended;
CREATE STREAM priced AS (SELECT rate_of(max(item)) AS rate FROM STREAMING sales GROUP BY id WITH NO DATA);
CREATE STREAM divided AS (SELECT 600 / rate_of(max(item)) AS units FROM STREAMING sales GROUP BY id WITH NO DATA)
  WITH (on_error = skip);
CREATE STREAM recorded AS (SELECT id, rate_of(item) AS rate FROM STREAMING sales WITH NO DATA);
INSERT INTO sales VALUES (1, 1, 1), (2, 1, 2);
-- check
UPDATE rates SET rate = 0 WHERE item = 1;
BEGIN;
INSERT INTO sales VALUES (3, 1, 3);
DELETE FROM sales WHERE id = 1;
COMMIT;
-- failed priced drifted
-- failed divided drifted
-- check recorded
-- restart
-- check priced = VALUES (10), (20)
-- check divided = VALUES (60), (30)
CREATE VIEW counts AS SELECT name, drifts FROM domino.streams;
-- check counts = VALUES ('priced', 1), ('divided', 1), ('recorded', 0)
REFRESH STREAM priced DISCARD HISTORY;
REFRESH STREAM divided DISCARD HISTORY;
DELETE FROM sales WHERE id = 2;
-- check
