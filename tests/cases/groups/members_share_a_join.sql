SET domino.dialect = extended;
CREATE TABLE customers (id int PRIMARY KEY, region text, tier int);
CREATE TABLE orders (id int PRIMARY KEY, customer int, status text);
CREATE TABLE items (id int PRIMARY KEY, order_id int, amount numeric, quantity int);
INSERT INTO customers SELECT i, 'r' || i % 3, i % 2 FROM generate_series(1, 10) i;
INSERT INTO orders SELECT i, i % 12, 's' || i % 2 FROM generate_series(1, 50) i;
INSERT INTO items SELECT i, i % 55, i * 1.5, i % 4 FROM generate_series(1, 3000) i;
CREATE STREAM by_region AS (
  SELECT region, sum(amount) FROM STREAMING items i JOIN STREAMING orders o ON o.id = order_id JOIN STREAMING customers c ON c.id = customer
  GROUP BY region) WITH (stream_group = reports);
-- Other columns, and the tables in another order.
CREATE STREAM by_status AS (
  SELECT status, max(quantity) FROM STREAMING customers c, STREAMING orders o, STREAMING items i WHERE c.id = customer AND order_id = o.id
  GROUP BY status) WITH (stream_group = reports);
-- check
UPDATE customers SET region = 'r9' WHERE id < 4;
DELETE FROM items WHERE id % 7 = 0;
-- check
-- The shared state has all that this one needs.
CREATE STREAM pairs AS (
  SELECT region, status, amount FROM STREAMING items i JOIN STREAMING orders o ON o.id = order_id JOIN STREAMING customers c ON c.id = customer)
  WITH (stream_group = reports);
-- check
-- restart
UPDATE orders SET status = 's2', customer = 1 WHERE id % 5 = 0;
CREATE STREAM by_tier AS (
  SELECT tier, count(*) FROM STREAMING items i JOIN STREAMING orders o ON o.id = order_id JOIN STREAMING customers c ON c.id = customer
  GROUP BY tier);
ALTER STREAM by_tier SET (stream_group = reports);
INSERT INTO customers VALUES (11, 'r1', 5);
-- check
CREATE VIEW members AS SELECT name::text FROM domino.streams WHERE stream_group = 'reports';
-- check members = VALUES ('by_region'), ('by_status'), ('pairs'), ('by_tier')
DROP STREAM by_region;
ALTER STREAM by_status SET (stream_group = none);
TRUNCATE orders;
INSERT INTO orders SELECT i, i % 12, 's' || i % 3 FROM generate_series(1, 20) i;
-- check
REFRESH STREAM pairs;
-- lose-data-dir
DELETE FROM customers WHERE id = 2;
-- check
CREATE OR REPLACE STREAM pairs AS (SELECT status, amount FROM STREAMING items i JOIN STREAMING orders o ON o.id = order_id);
UPDATE items SET amount = 1 WHERE id < 100;
-- check
-- check members = VALUES ('pairs'), ('by_tier')
