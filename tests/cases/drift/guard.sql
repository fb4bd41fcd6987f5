-- The guard of a stream table holds against the usual ways of loading data without triggers.
CREATE TABLE hens (id int PRIMARY KEY, eggs int);
INSERT INTO hens VALUES (1, 2), (2, 3);
CREATE STREAM coop AS (SELECT id, eggs FROM STREAMING hens);
CREATE STREAM taken AS (SELECT id, eggs FROM STREAMING INSERT hens);
CREATE STREAM parted AS (SELECT id, eggs FROM STREAMING hens) WITH (paused = true) PARTITION BY LIST (id);
CREATE TABLE parted_all PARTITION OF parted DEFAULT;
ALTER STREAM parted RESUME;
SET session_replication_role = replica;
-- error internal_modify
UPDATE coop SET eggs = 0;
-- error internal_modify
TRUNCATE taken;
-- error internal_modify
DELETE FROM parted_all;
RESET session_replication_role;
ALTER TABLE coop DISABLE TRIGGER ALL;
-- error internal_modify
INSERT INTO coop VALUES (9, 9);
ALTER TABLE parted_all DISABLE TRIGGER USER;
-- error internal_modify
DELETE FROM parted_all;
ALTER TABLE taken ENABLE REPLICA TRIGGER domino_guard;
-- error internal_modify
DELETE FROM taken;
-- This would leave an ordinary trigger, which replicas skip.
ALTER TABLE coop ENABLE TRIGGER ALL;
SET session_replication_role = replica;
-- error internal_modify
DELETE FROM coop;
RESET session_replication_role;
INSERT INTO hens VALUES (3, 1);
-- check

-- With no event trigger, nothing tells what was written while the guard was off.
SET domino.following = on;
BEGIN;
ALTER TABLE coop DISABLE TRIGGER ALL;
ALTER TABLE parted_all DISABLE TRIGGER ALL;
ALTER TABLE taken DISABLE TRIGGER ALL;
INSERT INTO coop VALUES (9, 9);
INSERT INTO parted_all VALUES (9, 9);
COMMIT;
RESET domino.following;
-- failed taken guard
-- check
-- error internal_modify
DELETE FROM coop;
INSERT INTO hens VALUES (4, 4);
ALTER STREAM taken RESUME;
-- error internal_modify
DELETE FROM taken;
-- check
