-- A materialized view stands for its query. Its stored rows, or their lack, do not matter.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, k int);
INSERT INTO t VALUES (1, 1), (2, 1);
CREATE MATERIALIZED VIEW counts AS SELECT k, count(*) AS n FROM t GROUP BY k WITH NO DATA;
CREATE VIEW large AS SELECT * FROM counts WHERE n > 1;
CREATE STREAM s AS (SELECT * FROM STREAMING large);
INSERT INTO t VALUES (3, 2), (4, 2), (5, 3);
-- check s = VALUES (1, 2), (2, 2)
REFRESH MATERIALIZED VIEW counts;
DELETE FROM t WHERE id = 1;
-- check s = VALUES (2, 2)
