-- Orders, widened with their products and rolled up by day. Run it with: build/domino dev samples/orders.sql
CREATE TABLE products (id int PRIMARY KEY, name text NOT NULL, category text NOT NULL);
CREATE TABLE orders (
  id bigserial PRIMARY KEY,
  product int NOT NULL REFERENCES products,
  placed timestamptz NOT NULL DEFAULT now(),
  amount numeric(10,2) NOT NULL
);
INSERT INTO products VALUES (1, 'espresso', 'coffee'), (2, 'sencha', 'tea'), (3, 'mug', 'kitchen');
INSERT INTO orders (product, placed, amount) VALUES (1, '2025-03-01 09:00Z', 12.50), (2, '2025-03-01 10:00Z', 8.00);

-- Without STREAMING, products is a dimension: an order joins it as it stood when the order was committed.
CREATE STREAM order_lines AS (
  SELECT o.id, o.placed, o.amount, p.name, p.category
  FROM STREAMING ALL orders o JOIN products p ON p.id = o.product
) PRIMARY KEY (id);

-- A stream is an ordinary table, so another stream can read it.
CREATE STREAM daily_sales AS (
  SELECT (placed AT TIME ZONE 'UTC')::date AS day, category,
         count(*) AS orders, sum(amount) AS revenue, max(amount) AS largest
  FROM STREAMING ALL order_lines
  GROUP BY 1, 2
);

-- The new category applies to later orders alone.
UPDATE products SET category = 'green tea' WHERE id = 2;
INSERT INTO orders (product, placed, amount) VALUES (1, '2025-03-01 11:00Z', 30.00), (2, '2025-03-02 08:00Z', 16.00);
UPDATE orders SET amount = 10.00 WHERE amount = 30.00;

CALL domino.sync();
SELECT * FROM daily_sales ORDER BY day, category;
