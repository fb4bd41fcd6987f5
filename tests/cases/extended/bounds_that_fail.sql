-- A join looks rows up by a bound, which it computes for every row. That may fail only where PostgreSQL's pair would.
SET domino.dialect = extended;
CREATE TABLE points (at int);
CREATE TABLE ranges (id int, low int);
INSERT INTO ranges VALUES (1, 10), (1, 2147483647);
CREATE STREAM near AS (SELECT at, low FROM STREAMING points JOIN STREAMING ranges ON at >= low AND at < low + 5);
CREATE STREAM above AS (SELECT at FROM STREAMING points WHERE at > (SELECT low FROM STREAMING ranges WHERE id = 1));
-- check
INSERT INTO points VALUES (12), (15);
-- check near
-- failed above more than one row
INSERT INTO points VALUES (2147483647);
-- failed near integer out of range
