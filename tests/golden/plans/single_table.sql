CREATE TABLE orders (id bigint PRIMARY KEY, customer int, product int, placed timestamptz, amount numeric(10,2), note text);
CREATE STREAM large AS (SELECT id, amount * 2 AS doubled FROM STREAMING orders WHERE amount > 100 AND note LIKE 'a%');
CREATE STREAM pushed AS (SELECT * FROM (SELECT customer, sum(amount) AS total, max(note) AS last FROM STREAMING orders GROUP BY customer) t WHERE customer < 10 AND total > 0);
CREATE STREAM kept AS (SELECT date_trunc('day', placed) AS day, count(*), min(amount) FROM STREAMING INSERT orders GROUP BY 1) PRIMARY KEY (day) DISTRIBUTED BY (day);
CREATE STREAM corrections AS (SELECT id, amount FROM STREAMING UPDATE orders WITH NO DATA);
CREATE STREAM asked AS (SELECT id, CASE WHEN amount > 0 THEN regexp_replace(note, 'a+', 'b') END AS note FROM STREAMING orders);
