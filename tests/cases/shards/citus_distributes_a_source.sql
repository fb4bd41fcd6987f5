-- nodes citus
CREATE TABLE t (id int PRIMARY KEY, v int);
CREATE TABLE past (id int PRIMARY KEY);
CREATE EXTENSION citus_columnar;
CREATE TABLE columns (v int) USING columnar;
INSERT INTO t SELECT i, i FROM generate_series(1, 100) i;
CREATE STREAM s AS (SELECT v % 3 AS k, sum(v) FROM STREAMING t GROUP BY 1);
CREATE STREAM ever AS (SELECT id FROM STREAMING INSERT past);
-- check
SELECT create_distributed_table('t', 'id');
UPDATE t SET v = v + 1;
-- check
SELECT truncate_local_data_after_distributing_table('t');
DELETE FROM t WHERE id < 10;
-- check
-- error has triggers
SELECT create_distributed_table('past', 'id');
-- error access method columnar
CREATE STREAM c AS (SELECT v FROM STREAMING columns);
CALL domino.alter_source('ALTER TABLE t ALTER v TYPE bigint');
UPDATE t SET v = v + 5000000000;
-- check
