-- A stream with history cannot be computed again, so drift fails it at its last good state.
CREATE TABLE rates (item int PRIMARY KEY, rate int);
INSERT INTO rates VALUES (1, 10), (2, 20), (3, 30);
CREATE FUNCTION rate_of(wanted int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
  'BEGIN RETURN (SELECT rate FROM rates WHERE item = wanted); END';
CREATE TABLE sales (id int PRIMARY KEY, shop int, item int);
CREATE STREAM priced AS (SELECT id, rate_of(item) AS rate FROM STREAMING sales WITH NO DATA);
CREATE STREAM grouped AS (SELECT rate_of(item) AS rate, count(*) AS n FROM STREAMING sales GROUP BY 1 WITH NO DATA);
CREATE STREAM divided AS (SELECT id, 600 / rate_of(item) AS units FROM STREAMING sales WITH NO DATA) WITH (on_error = skip);
CREATE STREAM taken AS (SELECT id, rate_of(item) AS rate FROM STREAMING INSERT sales);
INSERT INTO sales VALUES (1, 1, 1), (2, 1, 2);
-- check
UPDATE rates SET rate = 0 WHERE item = 1;
BEGIN;
INSERT INTO sales VALUES (3, 1, 3);
DELETE FROM sales WHERE id = 1;
COMMIT;
-- failed priced drifted
-- failed grouped drifted
-- failed divided drifted
-- restart
-- check priced = VALUES (1, 10), (2, 20)
-- check grouped = VALUES (10, 1), (20, 1)
-- check divided = VALUES (1, 60), (2, 30)
-- check taken = VALUES (1, 10), (2, 20), (3, 30)
CREATE VIEW counts AS SELECT name, drifts FROM domino.streams;
-- check counts = VALUES ('priced', 1), ('grouped', 1), ('divided', 1), ('taken', 0)
DROP STREAM taken;
REFRESH STREAM priced DISCARD HISTORY;
REFRESH STREAM grouped DISCARD HISTORY;
REFRESH STREAM divided DISCARD HISTORY;
DELETE FROM sales WHERE id = 2;
-- check
