-- A function in SQL stands for its body, and the tables that it reads are streamed.
SET domino.dialect = extended;
CREATE SCHEMA other;
CREATE TABLE rates (item int PRIMARY KEY, rate int);
CREATE TABLE other.rates (item int PRIMARY KEY, rate int);
CREATE TABLE sales (id int PRIMARY KEY, item int, amount int);
INSERT INTO rates VALUES (1, 10), (2, 20);
INSERT INTO other.rates VALUES (1, -1);
INSERT INTO sales VALUES (1, 1, 1), (2, 2, 2), (3, NULL, 3);
CREATE FUNCTION rate_of(wanted int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT rate FROM rates WHERE item = wanted';
CREATE FUNCTION other_rate(int) RETURNS numeric STRICT SET search_path = other LANGUAGE sql AS 'SELECT coalesce(max(rate), 0) FROM rates WHERE item = $1;';
DO $$ BEGIN EXECUTE 'CREATE FUNCTION price(s sales, factor int DEFAULT 2) RETURNS int
  BEGIN ATOMIC SELECT s.amount * rate_of(s.item) * factor; END'; END $$;
CREATE FUNCTION amount_of(sales) RETURNS int LANGUAGE sql AS 'SELECT $1.amount';
CREATE FUNCTION above(least_rate int) RETURNS SETOF rates STABLE LANGUAGE sql AS 'SELECT * FROM rates WHERE rate > least_rate ORDER BY rate DESC';
CREATE FUNCTION bounds(OUT low int, OUT high int) LANGUAGE sql AS 'SELECT min(rate), max(rate) FROM rates';
CREATE FUNCTION twice(x anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT x + x';
CREATE STREAM prices AS (SELECT id, rate_of(item), other_rate(item), price(s), price(factor => 3, s => s) AS more, twice(amount / 2.0),
  (bounds()).high, amount_of(s) FROM STREAMING sales s);
CREATE STREAM sets AS (SELECT id, a.*, b.low FROM STREAMING sales, above(amount * 6) WITH ORDINALITY a, bounds() b);
-- check
UPDATE rates SET rate = rate + 3;
INSERT INTO other.rates VALUES (2, -2);
-- check
CREATE OR REPLACE FUNCTION rate_of(wanted int) RETURNS int LANGUAGE sql AS 'SELECT rate FROM other.rates WHERE item = wanted';
-- check
-- The server does not know what a string names, so it lets all of this happen.
ALTER TABLE other.rates ALTER rate TYPE int USING rate * 100;
-- check
CREATE TABLE other.next (rate int, item int);
INSERT INTO other.next VALUES (5, 1);
BEGIN;
ALTER TABLE other.rates RENAME TO previous;
ALTER TABLE other.next RENAME TO rates;
COMMIT;
-- check
ALTER TABLE other.rates ADD wanted int DEFAULT 1;
-- check
CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'DELETE FROM rates; SELECT 1';
-- error not one query
CREATE STREAM refused AS (SELECT writes() FROM STREAMING sales);
CREATE FUNCTION noise() RETURNS float8 IMMUTABLE LANGUAGE sql AS 'SELECT random()';
-- error noise.*random
CREATE STREAM refused AS (SELECT noise() FROM STREAMING sales);
CREATE FUNCTION opaque() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
-- error IMMUTABLE
CREATE STREAM refused AS (SELECT opaque() FROM STREAMING sales);
CREATE FUNCTION five(x int) RETURNS int LANGUAGE sql AS 'SELECT x + x + x - x - x';
-- error more than 500 operations
CREATE STREAM refused AS (SELECT five(five(five(five(five(five(five(five(five(five(five(id))))))))))) FROM STREAMING sales);
ALTER FUNCTION five IMMUTABLE;
CREATE STREAM on_the_server AS (SELECT five(five(five(five(five(five(five(five(five(five(five(id))))))))))) FROM STREAMING sales);
-- check on_the_server = SELECT id FROM sales
