-- A stream table's rows change neither through a parent, nor with a partition, nor by a trigger that drops them.
CREATE TABLE readings (id int PRIMARY KEY, level int);
INSERT INTO readings VALUES (1, 5), (2, 6);
CREATE STREAM attached AS (SELECT * FROM STREAMING readings);
CREATE STREAM inherited AS (SELECT * FROM STREAMING readings);
CREATE TABLE whole (id int, level int) PARTITION BY LIST (id);
ALTER TABLE whole ATTACH PARTITION attached DEFAULT;
CREATE TABLE ancestor (id int, level int);
ALTER TABLE inherited INHERIT ancestor;
-- error internal_modify
INSERT INTO whole VALUES (9, 9);
ALTER TABLE inherited DISABLE TRIGGER USER;
-- error internal_modify
DELETE FROM ancestor;
UPDATE readings SET level = 0 WHERE id = 1;
-- check
DROP STREAM attached KEEP TABLE;
INSERT INTO whole VALUES (9, 9);

CREATE STREAM ranged AS (SELECT * FROM STREAMING readings) PARTITION BY RANGE (id) WITH (paused = true);
CREATE TABLE low PARTITION OF ranged FOR VALUES FROM (0) TO (100);
ALTER STREAM ranged RESUME;
CREATE TABLE high AS SELECT 150 AS id, 1 AS level;
-- error internal_modify
ALTER TABLE ranged ATTACH PARTITION high FOR VALUES FROM (100) TO (200);
TRUNCATE high;
ALTER TABLE ranged ATTACH PARTITION high FOR VALUES FROM (100) TO (200);
CREATE FUNCTION ignore_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER ignoring BEFORE INSERT ON high FOR EACH ROW EXECUTE FUNCTION ignore_row();
INSERT INTO readings VALUES (120, 1);
-- failed ranged kept a row out
DROP TRIGGER ignoring ON high;
ALTER STREAM ranged RESUME;
-- check

-- A source that was out of its publication between two looks has lost changes.
CREATE STREAM lowest AS (SELECT level, min(id) FROM STREAMING readings GROUP BY level);
BEGIN;
SET LOCAL domino.following = on;
ALTER PUBLICATION domino_changes DROP TABLE readings;
INSERT INTO readings VALUES (3, 3);
ALTER PUBLICATION domino_changes ADD TABLE readings;
COMMIT;
-- failed lowest publication
REFRESH STREAM lowest;
-- check lowest
