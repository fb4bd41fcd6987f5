-- jsonb_array_elements in FROM follows its row, with duplicates, JSON nulls, and empty and NULL arrays.
SET domino.dialect = extended;
CREATE TABLE orders (id int PRIMARY KEY, items jsonb);
INSERT INTO orders VALUES (1, '[{"sku": "a", "n": 2}, {"sku": "a", "n": 2}, {"sku": "b", "n": 1}]'), (2, '[]'), (3, NULL);
CREATE STREAM items AS (SELECT o.id, e.value FROM STREAMING orders o, jsonb_array_elements(o.items) e);
CREATE STREAM padded AS (
  SELECT o.id, e.item FROM STREAMING orders o LEFT JOIN jsonb_array_elements(o.items) e(item) ON e.item ->> 'sku' = 'a'
);
CREATE STREAM positions AS (
  SELECT o.id, e.item, e.n FROM STREAMING orders o, jsonb_array_elements_text(o.items) WITH ORDINALITY e(item, n)
);
CREATE STREAM totals AS (
  SELECT e ->> 'sku' AS sku, sum((e ->> 'n')::int) AS n FROM STREAMING orders o, jsonb_array_elements(o.items) e GROUP BY 1
);
-- check
INSERT INTO orders VALUES (4, '[{"sku": "b", "n": 5}, null, 7, "x", [1, 2]]');
-- check
UPDATE orders SET items = items - 0 WHERE id = 1;
UPDATE orders SET items = '[{"sku": "a", "n": 3}]' WHERE id IN (2, 3);
-- check
-- restart
UPDATE orders SET items = '[]' WHERE id = 2;
UPDATE orders SET items = NULL WHERE id = 3;
DELETE FROM orders WHERE id = 1;
-- check
DELETE FROM orders;
-- check
