-- A view stands for its query, at any depth, and its mode is that of every table in it.
SET domino.dialect = extended;
CREATE TABLE shops (id int PRIMARY KEY, name varchar(10), region text COLLATE "C");
CREATE TABLE sales (id int PRIMARY KEY, shop int, amount numeric(8,2), day date);
INSERT INTO shops VALUES (1, 'one', 'north'), (2, 'two', 'south');
INSERT INTO sales VALUES (1, 1, 10, '2024-02-01'), (2, 2, 5, '2024-01-02'), (3, 9, 1, '2024-03-01');
CREATE VIEW joined (sale, shop, region, amount) AS
  SELECT s.id, name, region, amount FROM sales s LEFT JOIN shops p ON p.id = shop WHERE day >= '2024-01-02';
CREATE VIEW totals AS SELECT region, sum(amount) AS total FROM joined GROUP BY 1;
CREATE VIEW regions AS SELECT id, region FROM shops;
SET DateStyle = 'SQL, DMY';
CREATE STREAM plain AS (SELECT * FROM STREAMING joined);
CREATE STREAM nested AS (SELECT t.*, j.sale FROM STREAMING totals t JOIN STREAMING joined j USING (region));
CREATE STREAM whole AS (SELECT to_jsonb(t) AS document FROM STREAMING totals t);
CREATE STREAM inserted AS (SELECT * FROM STREAMING INSERT totals);
CREATE STREAM as_of AS (SELECT s.id, r.region FROM STREAMING sales s JOIN regions r ON r.id = s.shop);
-- check
UPDATE shops SET region = 'west' WHERE id = 1;
DELETE FROM sales WHERE id = 2;
INSERT INTO sales VALUES (4, 1, 7, '2024-05-01');
-- restart
-- check plain
-- check nested
-- check whole
-- check inserted = VALUES ('north', 17), ('south', 5), (NULL, 1)
-- check as_of = VALUES (1, 'north'), (4, 'west')
CREATE VIEW read AS SELECT source, modes::text FROM domino.stream_sources WHERE name = 'as_of';
-- check read = VALUES ('sales', '{all}'), ('shops', '{dimension}')
SET domino.dialect = standard;
-- error extended
CREATE STREAM refused AS (SELECT * FROM STREAMING joined);
