-- Dropping what a stream reads is refused. With CASCADE, that stream alone fails, and keeps its rows.
CREATE TABLE crates (id int PRIMARY KEY, kilos int, label text);
CREATE TABLE pallets (id int PRIMARY KEY, bay text);
CREATE TABLE bays (bay text PRIMARY KEY, floor int);
INSERT INTO crates VALUES (1, 10, 'figs'), (2, 20, 'nuts');
INSERT INTO pallets VALUES (1, 'north'), (2, 'north'), (3, 'south');
INSERT INTO bays VALUES ('north', 0), ('south', 1);
CREATE STREAM weights AS (SELECT id, kilos FROM STREAMING crates);
CREATE STREAM heavy AS (SELECT id FROM STREAMING weights WHERE kilos > 15);
CREATE STREAM labels AS (SELECT id, label FROM STREAMING crates);
CREATE STREAM per_bay AS (SELECT bay, count(*) AS n FROM STREAMING pallets GROUP BY bay);
CREATE STREAM floors AS (SELECT id, floor FROM STREAMING pallets JOIN bays USING (bay));
-- error weights
ALTER TABLE crates DROP kilos;
-- error per_bay
DROP TABLE pallets;
-- error floors
DROP TABLE bays;
-- A drop that is rolled back fails nothing.
BEGIN;
ALTER TABLE crates DROP kilos CASCADE;
DROP TABLE pallets CASCADE;
ROLLBACK;
INSERT INTO crates VALUES (3, 30, 'tea');
INSERT INTO pallets VALUES (4, 'south');
-- check

-- A column.
ALTER TABLE crates DROP kilos CASCADE;
INSERT INTO crates VALUES (4, 'rice');
DELETE FROM crates WHERE id = 2;
-- failed weights dropped
-- check labels
-- check weights = VALUES (1, 10), (2, 20), (3, 30)
-- check heavy = VALUES (2), (3)

-- A dimension.
DROP TABLE bays CASCADE;
DELETE FROM pallets WHERE id = 1;
-- failed floors dropped
-- check per_bay
-- check floors = VALUES (1, 0), (2, 0), (3, 1), (4, 1)

-- A streamed table. A new one of its name is another table.
DROP TABLE pallets CASCADE;
CREATE TABLE pallets (id int PRIMARY KEY, bay text);
INSERT INTO pallets VALUES (9, 'east');
-- failed per_bay dropped
-- check per_bay = VALUES ('north', 1), ('south', 2)

-- restart
-- error dropped
ALTER STREAM weights RESUME;
-- error dropped
REFRESH STREAM per_bay;
UPDATE crates SET label = 'salt' WHERE id = 1;
-- check labels
-- failed weights dropped
-- failed per_bay dropped
-- check weights = VALUES (1, 10), (2, 20), (3, 30)
-- check per_bay = VALUES ('north', 1), ('south', 2)
DROP STREAM weights CASCADE;
DROP STREAM floors;
DROP STREAM per_bay;
CREATE STREAM per_bay AS (SELECT bay, count(*) AS n FROM STREAMING pallets GROUP BY bay);
-- check
