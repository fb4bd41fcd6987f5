-- DDL on a node changes what a foreign table shows, with no row in the WAL.
-- nodes foreign
-- session n1
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE moods (mood mood);
INSERT INTO moods VALUES ('sad');
CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (10);
INSERT INTO parted VALUES (1);
CREATE TABLE parent (id int);
-- session main
CREATE FOREIGN TABLE moods (mood text) SERVER n1;
CREATE FOREIGN TABLE parted (id int) SERVER n1;
CREATE FOREIGN TABLE parent (id int) SERVER n1;
CREATE STREAM of_moods AS (SELECT mood FROM STREAMING moods);
CREATE STREAM of_parted AS (SELECT id FROM STREAMING parted);
CREATE STREAM of_parent AS (SELECT id FROM STREAMING parent);
-- check
-- session n1
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
BEGIN;
ALTER TABLE parted DETACH PARTITION low;
UPDATE low SET id = 2;
ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (0) TO (10);
COMMIT;
-- session main
-- check
-- session n1
BEGIN;
CREATE TABLE high (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE teens PARTITION OF high FOR VALUES FROM (10) TO (20);
INSERT INTO high VALUES (13);
ALTER TABLE parted ATTACH PARTITION high FOR VALUES FROM (10) TO (100);
COMMIT;
-- A table that can no longer be followed holds up no other.
CREATE TABLE child () INHERITS (parent);
INSERT INTO moods VALUES ('glad');
-- session main
-- check of_moods
-- check of_parted
DROP STREAM of_parent;
