-- Under a declared key, a row that keeps its key is updated in place, whatever the query.
CREATE TABLE orders (id int PRIMARY KEY, customer int, code text);
CREATE TABLE customers (id int, name text);
INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bo');
INSERT INTO orders SELECT n, 1 + n % 2, 'c' || n FROM generate_series(1, 6) n;
CREATE STREAM named AS (SELECT o.id, code, name FROM STREAMING orders o JOIN STREAMING customers c ON c.id = customer) PRIMARY KEY (id);
CREATE TABLE notes (id int REFERENCES named ON DELETE CASCADE);
INSERT INTO notes VALUES (1), (2), (3);
UPDATE customers SET name = upper(name);
DELETE FROM orders WHERE id = 3;
-- check
-- check notes = VALUES (1), (2)

-- Keys that change places, and a unique index of the user's that an update in place would break.
DROP TABLE notes;
CREATE UNIQUE INDEX ON named (code);
UPDATE orders SET code = CASE id WHEN 1 THEN 'c2' ELSE 'c1' END WHERE id IN (1, 2);
-- check
UPDATE orders SET id = id + 10;
-- check

INSERT INTO customers VALUES (1, 'Another Ann');
-- failed named duplicate key
DELETE FROM customers WHERE name = 'ANN';
ALTER STREAM named RESUME;
-- check
