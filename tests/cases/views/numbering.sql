-- row_number() OVER () numbers the rows from 1 to n, and a change renumbers at most one other row.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t SELECT i, i FROM generate_series(1, 100) i;
CREATE STREAM s AS (SELECT row_number() OVER () AS n, id, v FROM STREAMING t) PRIMARY KEY (n);
CREATE VIEW numbers AS SELECT n FROM s;
CREATE VIEW contents AS SELECT id, v FROM s;
CREATE TABLE earlier AS TABLE s;
CREATE VIEW is_steady AS SELECT count(*) <= 4 FROM (TABLE s EXCEPT TABLE earlier) moved;
DELETE FROM t WHERE id = 3;
-- check numbers = SELECT generate_series(1, 99)
-- restart
INSERT INTO t VALUES (0, 0);
UPDATE t SET v = -1 WHERE id = 50;
-- check numbers = SELECT generate_series(1, 100)
-- check contents = TABLE t
-- check is_steady = SELECT true
-- lose-data-dir
DELETE FROM t WHERE id % 2 = 0;
-- check numbers = SELECT generate_series(1, 49)
-- check contents = TABLE t
