-- Columns match by name, and new ones come last.
CREATE TABLE items (id int PRIMARY KEY, code text, price int, kind text);
INSERT INTO items VALUES (1, 'x', 10, 'a'), (2, 'y', 20, 'a'), (3, 'z', 30, 'b');
CREATE STREAM s AS (SELECT price, id, kind FROM STREAMING items) PRIMARY KEY (id);
CREATE OR REPLACE STREAM s AS (SELECT code, kind, id FROM STREAMING items) PRIMARY KEY (id);
UPDATE items SET kind = 'c' WHERE id = 2;
-- check s = SELECT id, kind, code FROM items
ALTER TABLE items RENAME code TO label;
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 2 * $1; END';
CREATE OR REPLACE STREAM s AS (SELECT twice(price) AS kind, label AS code, id::numeric FROM STREAMING items) PRIMARY KEY (code);
UPDATE items SET price = 5 WHERE id = 1;
-- check s = SELECT id::numeric, 2 * price, label FROM items
-- check (SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid='s'::regclass AND contype='p') k = VALUES ('PRIMARY KEY (code)')
CREATE OR REPLACE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 3 * $1; END';
-- check s = SELECT id::numeric, 3 * price, label FROM items
-- error duplicate|could not create unique
CREATE OR REPLACE STREAM s AS (SELECT 1 AS one FROM STREAMING items) PRIMARY KEY (one);
CREATE OR REPLACE STREAM s AS (SELECT nullif(label, 'x') AS code FROM STREAMING INSERT items);
INSERT INTO items VALUES (4, 'y', 1, 'd');
DELETE FROM items WHERE id = 3;
-- restart
-- check s = VALUES (NULL), ('y'), ('z'), ('y')
-- error DISCARD HISTORY
CREATE OR REPLACE STREAM s AS (SELECT kind, count(*) FROM STREAMING items GROUP BY kind);
CREATE OR REPLACE STREAM s AS (SELECT kind, count(*) FROM STREAMING items GROUP BY kind) DISCARD HISTORY;
-- check
