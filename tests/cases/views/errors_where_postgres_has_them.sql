-- A table's conditions come before its join keys, functions and subqueries. A subquery that no row needs has no errors.
SET domino.dialect = extended;
CREATE TABLE notes (id int PRIMARY KEY, ref text, doc jsonb);
CREATE TABLE items (id int PRIMARY KEY, size int);
INSERT INTO notes VALUES (1, '1', '[1]'), (2, 'none', '{}');
INSERT INTO items VALUES (1, 0), (2, 0);
CREATE STREAM joined AS (SELECT n.id FROM STREAMING notes n JOIN STREAMING items i ON i.id = ref::int WHERE ref ~ '^[0-9]+$');
CREATE STREAM elements AS (SELECT e FROM STREAMING notes, jsonb_array_elements(doc) e WHERE doc::text ~ '^\[');
CREATE STREAM looked_up AS (SELECT (SELECT size FROM STREAMING items WHERE id = ref::int) FROM STREAMING notes WHERE ref ~ '^[0-9]+$');
CREATE STREAM unneeded AS (SELECT id, (SELECT size FROM STREAMING items) FROM STREAMING notes WHERE id > 10);
CREATE STREAM divided AS (SELECT id, (SELECT sum(1 / size) FROM STREAMING items) FROM STREAMING notes WHERE id > 10);
-- check
INSERT INTO notes VALUES (11, '2', '[]');
-- failed unneeded more than one row
-- failed divided division by zero
DELETE FROM notes WHERE id = 11;
ALTER STREAM unneeded RESUME;
ALTER STREAM divided RESUME;
-- check
