-- A ledger knows rows by their key, whose values may not change behind the WAL.
CREATE TABLE d (k int PRIMARY KEY, n text);
CREATE TABLE t (id int PRIMARY KEY, k int, v int, unused int);
INSERT INTO d VALUES (1,'a');
INSERT INTO t VALUES (1,1,10),(2,1,20);
CREATE STREAM s AS (SELECT n, v FROM STREAMING t JOIN d USING (k));
-- error would break stream
ALTER TABLE t ALTER id TYPE int USING id + 1;
ALTER TABLE t ALTER unused TYPE bigint;
DELETE FROM t WHERE v = 10;
-- check
