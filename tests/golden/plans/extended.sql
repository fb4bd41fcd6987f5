SET domino.dialect = extended;
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, product int, placed timestamptz, amount numeric(10,2), note text);
CREATE TABLE products (id int PRIMARY KEY, name text, category text);
CREATE STREAM unsold AS (SELECT name FROM STREAMING products p WHERE NOT EXISTS (SELECT FROM STREAMING orders WHERE product = p.id));
CREATE STREAM above AS (SELECT id FROM STREAMING orders o WHERE amount > (SELECT avg(amount) FROM STREAMING orders WHERE customer = o.customer));
CREATE STREAM best AS (SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY customer ORDER BY amount DESC) AS place FROM STREAMING orders) r WHERE place <= 3);
CREATE STREAM running AS (SELECT id, sum(amount) OVER (PARTITION BY customer ORDER BY placed) FROM STREAMING orders);
CREATE STREAM others AS (SELECT id FROM STREAMING products EXCEPT SELECT product FROM STREAMING orders);
CREATE STREAM cubed AS (SELECT customer, product, count(*) FROM STREAMING orders GROUP BY ROLLUP (customer, product));
