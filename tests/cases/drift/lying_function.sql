-- A function that only claims to be immutable makes a retraction differ from its insertion. Each proof of that rebuilds.
CREATE TABLE rates (item int PRIMARY KEY, rate int);
INSERT INTO rates VALUES (1, 10), (2, 20), (3, 30);
CREATE FUNCTION rate_of(wanted int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
  'BEGIN RETURN (SELECT rate FROM rates WHERE item = wanted); END';
CREATE TABLE sales (id int PRIMARY KEY, shop int, item int);
CREATE TABLE bands (rate int, name text);
INSERT INTO sales VALUES (1, 1, 1), (2, 1, 1), (3, 1, 2), (4, 1, 3);
INSERT INTO bands VALUES (10, 'low'), (20, 'high');
SET domino.dialect = extended;
-- The table lacks the row.
CREATE STREAM priced AS (SELECT id, rate_of(item) AS rate FROM STREAMING sales);
CREATE STREAM keyed AS (SELECT rate_of(item) * 100 + id AS code FROM STREAMING sales) PRIMARY KEY (code);
-- A count in the state of each kind of operator falls below zero.
CREATE STREAM grouped AS (SELECT rate_of(item) AS rate, count(*) AS n FROM STREAMING sales GROUP BY 1);
CREATE STREAM lowest AS (SELECT shop, min(rate_of(item)) AS rate FROM STREAMING sales GROUP BY shop);
CREATE STREAM counted AS (SELECT shop, count(DISTINCT rate_of(item)) AS n, sum(rate_of(item)) FROM STREAMING sales GROUP BY shop);
CREATE STREAM listed AS (SELECT DISTINCT rate_of(item) AS rate FROM STREAMING sales);
CREATE STREAM joined AS (SELECT s.id, b.name FROM STREAMING sales s JOIN STREAMING bands b ON b.rate = rate_of(s.item));
CREATE STREAM ranked AS (SELECT id, rank() OVER (ORDER BY rate_of(item)) FROM STREAMING sales);
CREATE STREAM cheapest AS (SELECT id FROM STREAMING sales ORDER BY rate_of(item), id LIMIT 2);
CREATE STREAM below AS (SELECT rate, count(*) AS n FROM STREAMING priced GROUP BY rate);
CREATE STREAM honest AS (SELECT id, item FROM STREAMING sales);
UPDATE rates SET rate = 99 WHERE item = 1;
DELETE FROM sales WHERE id = 1;
-- check
CREATE VIEW undrifted AS SELECT name FROM domino.streams WHERE drifts = 0;
-- check undrifted = VALUES ('below'), ('honest')
-- restart
DELETE FROM sales WHERE id = 2;
INSERT INTO sales VALUES (5, 2, 1);
-- check
CREATE VIEW counts AS SELECT DISTINCT drifts FROM domino.streams;
-- check counts = VALUES (0), (1)
-- check undrifted = VALUES ('below'), ('honest')
