-- Only an upper bound on a rank cuts the window's partition short.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, x int);
INSERT INTO t VALUES (1, 1), (2, 1), (3, 2), (4, 3);
CREATE STREAM other AS (SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id) n FROM STREAMING t) z WHERE n <> 1);
CREATE STREAM mirrored AS (SELECT id FROM (SELECT id, rank() OVER (ORDER BY x) n FROM STREAMING t) z WHERE 1 <> n);
CREATE STREAM below AS (SELECT id FROM (SELECT id, rank() OVER (ORDER BY x) n FROM STREAMING t) z WHERE 3 >= n);
CREATE STREAM above AS (SELECT id FROM (SELECT id, rank() OVER (ORDER BY x) n FROM STREAMING t) z WHERE 2 < n);
-- check
DELETE FROM t WHERE id = 1;
INSERT INTO t VALUES (5, 0), (6, 9);
-- check
