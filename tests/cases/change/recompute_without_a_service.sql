SET domino.dialect = extended;
SET TimeZone = 'Asia/Tokyo';
CREATE TABLE t (id int PRIMARY KEY, at timestamptz);
CREATE STREAM days AS (SELECT id FROM STREAMING t);
CREATE STREAM counts AS (SELECT count(*) FROM STREAMING days);
CREATE OR REPLACE STREAM days AS (SELECT at::date, id FROM STREAMING t);
CREATE STREAM log AS (SELECT id FROM STREAMING INSERT t);
SET TimeZone = 'UTC';
-- error a service serves
CALL domino.recompute();
-- error cannot change stream table
TRUNCATE days;
-- stop
BEGIN;
INSERT INTO t VALUES (1, '2024-01-01 20:00');
CALL domino.recompute();
-- check days = VALUES (1, date '2024-01-02')
-- check counts = VALUES (1)
-- check (SELECT current_setting('TimeZone')) s = VALUES ('UTC')
-- error cannot change stream table
DELETE FROM days;
ROLLBACK;
INSERT INTO t VALUES (2, '2024-01-01');
TRUNCATE days, counts;
-- start
-- check counts = VALUES (1)
-- check log = VALUES (2)
-- stop
BEGIN;
CALL domino.recompute();
-- error would lose its history
COMMIT;
-- error would lose its history
TRUNCATE log;
-- start
-- check log = VALUES (2)
