-- nodes foreign
-- session n1
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE orders (id int PRIMARY KEY, shop int, amount numeric(8, 2), mood mood);
INSERT INTO orders VALUES (1, 1, 10, 'sad');
-- session n2
CREATE SCHEMA far;
CREATE TABLE far."Sales" (note text, feeling varchar(9), total numeric(8, 2), shop int, id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE far.low PARTITION OF far."Sales" FOR VALUES FROM (100) TO (150);
-- session main
SET domino.dialect = extended;
CREATE TABLE orders (id int, shop int, amount numeric(8, 2), mood text) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE orders_1 PARTITION OF orders FOR VALUES FROM (0) TO (100) SERVER n1 OPTIONS (table_name 'orders');
CREATE FOREIGN TABLE orders_2 (
  mood text OPTIONS (column_name 'feeling'), id int, shop int, amount numeric(8, 2) OPTIONS (column_name 'total'))
  SERVER n2 OPTIONS (schema_name 'far', table_name 'Sales');
ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES FROM (100) TO (200);
CREATE TABLE orders_3 PARTITION OF orders FOR VALUES FROM (200) TO (300);
CREATE TABLE shops (id int PRIMARY KEY, city text);
INSERT INTO shops VALUES (1, 'Oslo'), (2, 'Rome');
INSERT INTO orders VALUES (101, 2, 20, 'glad'), (201, 1, 30, 'sad');
CREATE STREAM moods AS (SELECT mood, sum(amount), max(id) FROM STREAMING orders GROUP BY mood);
CREATE STREAM cities AS (SELECT city, count(*) FROM STREAMING orders JOIN STREAMING shops s ON s.id = shop GROUP BY city);
CREATE STREAM ever AS (SELECT shop, count(*) FROM STREAMING INSERT orders GROUP BY shop);
CREATE STREAM placed AS (SELECT o.id, city FROM STREAMING orders o JOIN shops s ON s.id = shop);
CREATE STREAM one AS (SELECT id, amount FROM STREAMING orders_1);
CREATE STREAM top AS (SELECT sum(sum) FROM STREAMING moods);
-- check
INSERT INTO orders VALUES (2, 2, 5.5, 'glad'), (102, 1, 6, 'sad');
-- session n1
UPDATE orders SET amount = 11, mood = 'glad' WHERE id = 1;
-- session main
-- check
-- restart
UPDATE shops SET city = 'Bern' WHERE id = 1;
DELETE FROM orders WHERE id IN (2, 101);
-- session n2
CREATE TABLE far.high PARTITION OF far."Sales" FOR VALUES FROM (150) TO (200);
INSERT INTO far."Sales" VALUES ('', 'glad', 7, 1, 150);
-- session main
-- check moods
-- check cities
-- check top
-- check ever = VALUES (1, 4), (2, 2)
-- check placed = VALUES (1, 'Oslo'), (201, 'Oslo'), (102, 'Oslo'), (150, 'Bern')
DROP STREAM placed;
-- stop
INSERT INTO orders VALUES (3, 2, 1, 'sad');
-- lose-data-dir
-- start
-- check moods
-- check ever = VALUES (1, 4), (2, 3)
-- session n2
DROP TABLE far.low;
-- session main
TRUNCATE orders_1;
-- check moods
-- check one
-- check ever = VALUES (1, 4), (2, 3)
