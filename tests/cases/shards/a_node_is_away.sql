-- nodes foreign
-- session n1
CREATE TABLE a (v int);
-- session n2
CREATE TABLE b (v int PRIMARY KEY);
-- session main
CREATE FOREIGN TABLE a (v int) SERVER n1;
CREATE FOREIGN TABLE b (v int) SERVER n2;
CREATE STREAM of_a AS (SELECT v FROM STREAMING a);
CREATE STREAM of_b AS (SELECT v FROM STREAMING b);
CREATE STREAM ever AS (SELECT v FROM STREAMING INSERT b);
CREATE VIEW waits AS SELECT name FROM domino.streams WHERE waiting_for LIKE 'node n2:%';
INSERT INTO b VALUES (1);
-- crash-node 2
-- restart
INSERT INTO a VALUES (1);
-- await of_a
CALL domino.sync('of_a');
-- error timed out
CALL domino.sync('of_b', '1.5 s');
CREATE TABLE waited AS TABLE waits;
-- start-node 2
INSERT INTO b VALUES (2);
-- check
-- check waited = VALUES ('of_b'), ('ever')
-- check waits = SELECT '' WHERE false
-- A lost slot is a gap.
-- stop
-- session n2
INSERT INTO b VALUES (3);
SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database();
-- session main
-- start
-- failed ever gap
-- check of_b
ALTER STREAM ever RESUME;
INSERT INTO b VALUES (4);
-- check ever = VALUES (1), (2), (4)
-- session n2
ALTER TABLE b ALTER v TYPE int USING -v;
-- session main
-- check of_b
-- session n2
ALTER TABLE b ALTER v TYPE bigint;
-- session main
-- failed of_b another type there
