SET domino.dialect = extended;
CREATE TABLE shops (id smallint PRIMARY KEY, city varchar(6));
CREATE TABLE sales (id int PRIMARY KEY, shop smallint, amount int, tag varchar(3), day date);
INSERT INTO shops VALUES (1, 'Oslo'), (2, 'Rome');
INSERT INTO sales VALUES (1, 1, -10, 'a', '2024-01-01'), (2, 2, 20, 'b', '2024-02-01'), (3, 1, 5, 'a', '2024-02-02');
CREATE STREAM ever AS (
  SELECT shop, to_char(day, 'YYYY') AS year, sum(amount), min(amount), avg(amount), max(tag), count(DISTINCT id)
  FROM STREAMING INSERT sales WHERE amount <> 0 GROUP BY 1, 2);
CREATE STREAM log AS (SELECT id, tag, city FROM STREAMING INSERT sales JOIN shops s (key) ON key = shop);
CREATE STREAM cities AS (SELECT city, sum(amount) FROM STREAMING sales JOIN shops ON shops.id = shop GROUP BY city);
CREATE STREAM kept AS (SELECT shop, sum(amount), min(amount), max(tag) FROM STREAMING sales GROUP BY shop) WITH (on_purge = keep);
CREATE STREAM resting AS (SELECT id, city FROM STREAMING sales JOIN shops s (key) ON key = shop);
UPDATE shops SET city = 'Bern' WHERE id = 1;
BEGIN;
SELECT domino.purge();
DELETE FROM sales WHERE id = 1;
COMMIT;
ALTER STREAM resting PAUSE;
-- error break stream public.ever.*would not keep their meaning
CALL domino.alter_source('ALTER TABLE sales ALTER amount TYPE smallint');
-- error break stream public.ever.*USING
CALL domino.alter_source('ALTER TABLE sales ALTER amount TYPE bigint USING amount * 100');
-- error used by a view
ALTER TABLE sales ALTER id TYPE bigint;
-- stop
INSERT INTO sales VALUES (4, 1, 1, 'c', '2024-03-01');
BEGIN;
INSERT INTO sales VALUES (5, 2, 2, 'a', '2024-03-01');
CALL domino.alter_source('ALTER TABLE "sales" ALTER COLUMN "id" TYPE bigint USING "id"::bigint, ALTER amount TYPE bigint, ALTER tag TYPE text');
CALL domino.alter_source('ALTER TABLE shops ALTER id TYPE int, ALTER city TYPE text; ALTER TABLE sales ALTER shop TYPE int');
INSERT INTO shops VALUES (70000, 'Reykjavik');
INSERT INTO sales VALUES (5000000000, 70000, 9000000000, 'long', '2024-03-01');
COMMIT;
UPDATE shops SET city = 'Milan' WHERE id = 2;
DELETE FROM sales WHERE id = 2;
-- start
ALTER STREAM resting RESUME;
-- check ever = VALUES (1, '2024', -4, -10, -4 / 3::numeric, 'c', 3), (2, '2024', 22, 2, 11, 'b', 2), (70000, '2024', 9e9, 9e9, 9e9, 'long', 1)
-- check log = VALUES (1, 'a', 'Oslo'), (2, 'b', 'Rome'), (3, 'a', 'Oslo'), (4, 'c', 'Bern'), (5, 'a', 'Rome'), (5000000000, 'long', 'Reykjavik')
-- check cities = VALUES ('Oslo', 5), ('Bern', 1), ('Rome', 2), ('Reykjavik', 9e9)
-- check resting = VALUES (3, 'Oslo'), (4, 'Bern'), (5, 'Rome'), (5000000000, 'Reykjavik')
-- check kept = VALUES (1, -4, -10, 'c'), (2, 2, 2, 'a'), (70000, 9e9, 9e9, 'long')
-- restart
CALL domino.alter_source('ALTER TABLE sales ALTER shop TYPE bigint');
DELETE FROM sales WHERE id = 4;
TRUNCATE sales;
-- check kept = VALUES (1, -5, -10, 'a'), (2, 2, 2, 'a'), (70000, 9e9, 9e9, 'long')
-- check cities
