-- Each order stays in the region that its customer had then.
CREATE TABLE customers (id int PRIMARY KEY, region text, rating int);
CREATE TABLE orders (id int PRIMARY KEY, customer int, amount int, weight int);
INSERT INTO customers VALUES (1, 'north', 1), (2, 'south', 2), (3, 'west', 3);
INSERT INTO orders VALUES (1, 1, 10, 100), (2, 2, 20, 200), (3, 3, 30, 300);
CREATE STREAM totals AS (SELECT region, sum(amount) AS total FROM STREAMING orders o JOIN customers c ON c.id = customer GROUP BY region);
CREATE STREAM wide AS (SELECT o.id, region FROM STREAMING orders o LEFT JOIN customers c ON c.id = customer);
CREATE STREAM later AS (SELECT id FROM STREAMING orders WITH NO DATA);
UPDATE customers SET region = 'east' WHERE id = 1;
DELETE FROM customers WHERE id = 3;
INSERT INTO orders VALUES (4, 1, 40, 400);
CREATE OR REPLACE STREAM totals AS (
  SELECT region, sum(amount) AS total, count(*) AS n, max(weight) AS heaviest, min(rating) AS rating
  FROM STREAMING orders o JOIN customers c ON c.id = customer GROUP BY region);
CREATE OR REPLACE STREAM wide AS (SELECT o.id, region, rating, amount FROM STREAMING orders o LEFT JOIN customers c ON c.id = customer);
CREATE OR REPLACE STREAM later AS (SELECT id, amount FROM STREAMING orders WITH NO DATA);
-- check totals = VALUES ('north', 10, 1, 100, NULL), ('south', 20, 1, 200, 2), ('west', 30, 1, NULL, NULL), ('east', 40, 1, 400, 1)
-- check wide = VALUES (1, 'north', NULL, 10), (2, 'south', 2, 20), (3, 'west', NULL, 30), (4, 'east', 1, 40)
-- check later = VALUES (4, 40)
-- restart
INSERT INTO customers VALUES (5, 'west', 5);
INSERT INTO orders VALUES (5, 5, 50, 500);
DELETE FROM orders WHERE id = 2;
UPDATE orders SET amount = 11 WHERE id = 1;
-- check totals = VALUES ('west', 80, 2, NULL, NULL), ('east', 51, 2, 400, 1)
-- check wide = VALUES (1, 'east', 1, 11), (3, 'west', NULL, 30), (4, 'east', 1, 40), (5, 'west', 5, 50)
CREATE OR REPLACE STREAM totals AS (
  SELECT region, sum(amount) AS total, max(weight) AS heaviest FROM STREAMING orders o JOIN customers c ON c.id = customer GROUP BY region);
-- check totals = VALUES ('west', 80, NULL), ('east', 51, 400)
-- error DISCARD HISTORY
CREATE OR REPLACE STREAM totals AS (SELECT region, sum(amount) AS total FROM STREAMING orders o JOIN customers c ON c.id = o.id GROUP BY region);
-- error DISCARD HISTORY
CREATE OR REPLACE STREAM totals AS (SELECT sum(amount) AS total, rating FROM STREAMING orders o JOIN customers c ON c.id = customer GROUP BY rating);
