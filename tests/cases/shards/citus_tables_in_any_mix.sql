-- nodes citus
SET domino.dialect = extended;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE customers (id int PRIMARY KEY, region int, mood mood);
CREATE TABLE orders (customer int, id int, product int, amount numeric, day int, PRIMARY KEY (customer, id, day)) PARTITION BY LIST (day);
CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
CREATE TABLE products (id int PRIMARY KEY, name text);
CREATE TABLE regions (id int PRIMARY KEY, name text);
SELECT create_distributed_table('customers', 'id'), create_distributed_table('orders', 'customer'), create_reference_table('products');
INSERT INTO regions VALUES (0, 'north'), (1, 'south');
INSERT INTO products VALUES (0, 'tea'), (1, 'jam');
INSERT INTO customers SELECT i, i % 2, 'sad' FROM generate_series(1, 20) i;
INSERT INTO orders SELECT 1 + i % 20, i, i % 2, i, 1 FROM generate_series(1, 200) i;
CREATE STREAM here AS (SELECT name FROM STREAMING regions);
CREATE STREAM totals AS (
  SELECT r.name AS region, p.name AS product, mood, sum(amount) FROM STREAMING orders JOIN STREAMING customers c ON c.id = customer
    JOIN STREAMING products p ON p.id = product JOIN STREAMING regions r ON r.id = region GROUP BY 1, 2, 3);
CREATE STREAM ever AS (SELECT count(*) FROM STREAMING INSERT orders);
CREATE STREAM kept AS (SELECT count(*) FROM STREAMING orders) WITH (on_purge = keep);
-- check
UPDATE customers SET mood = 'glad' WHERE id % 3 = 0;
BEGIN;
UPDATE regions SET name = 'east' WHERE id = 0;
UPDATE products SET name = 'tar' WHERE id = 1;
DELETE FROM orders WHERE id % 10 = 0;
COMMIT;
-- session n2
UPDATE orders SET amount = amount + 1;
-- session main
-- check totals
-- check here
CREATE TABLE orders_2 PARTITION OF orders FOR VALUES IN (2);
INSERT INTO orders SELECT 1 + i % 20, i, i % 2, i, 2 FROM generate_series(1, 50) i;
UPDATE orders SET amount = 0 WHERE id < 9;
-- restart
SELECT citus_move_shard_placement(min(shardid), 2, 3, 'block_writes') FROM pg_dist_shard JOIN pg_dist_placement USING (shardid)
WHERE logicalrelid = 'customers'::regclass AND groupid = 1;
UPDATE orders SET amount = amount + 2;
SELECT isolate_tenant_to_new_shard('customers', 7, 'CASCADE', 'block_writes');
UPDATE orders SET amount = amount + 3;
-- check totals
DROP TABLE orders_1;
ALTER TABLE orders RENAME amount TO price;
ALTER TABLE orders RENAME price TO amount;
-- check totals
BEGIN;
TRUNCATE orders;
INSERT INTO orders SELECT i, i, 0, i, 2 FROM generate_series(1, 20) i;
COMMIT;
-- check totals
-- check ever = VALUES (270)
-- check kept = VALUES (250)
-- lose-data-dir
INSERT INTO orders VALUES (1, 999, 1, 1, 2);
-- check totals
-- check ever = VALUES (271)
