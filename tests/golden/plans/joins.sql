CREATE TABLE orders (id bigint PRIMARY KEY, customer int, product int, placed timestamptz, amount numeric(10,2), note text);
CREATE TABLE products (id int PRIMARY KEY, name text, category text);
CREATE STREAM widened AS (SELECT o.id, p.name FROM STREAMING orders o LEFT JOIN products p ON p.id = o.product AND p.category <> 'x');
CREATE STREAM appended AS (SELECT p.category, count(*) FROM STREAMING INSERT orders o JOIN products p ON p.id = o.product GROUP BY 1);
CREATE STREAM paired AS (SELECT o.id, p.name FROM STREAMING orders o, STREAMING products p WHERE p.id = o.product AND o.note < p.name);
CREATE STREAM chained AS (SELECT name, count(*) FROM STREAMING paired GROUP BY name);
