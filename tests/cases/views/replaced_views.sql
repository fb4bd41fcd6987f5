-- A replaced view rebuilds the streams that read it, also when it reads other tables than before.
SET domino.dialect = extended;
CREATE TABLE a (id int PRIMARY KEY, v int);
CREATE TABLE b (id int PRIMARY KEY, v int);
INSERT INTO a VALUES (1, 1), (2, 2);
INSERT INTO b VALUES (3, 3);
CREATE VIEW inner_view AS SELECT id, v FROM a;
CREATE VIEW outer_view AS SELECT sum(v) AS total FROM inner_view;
CREATE STREAM s AS (SELECT * FROM STREAMING outer_view);
CREATE OR REPLACE VIEW inner_view AS SELECT id, v * 10 AS v, 1 AS more FROM b;
-- check
INSERT INTO b VALUES (4, 4);
UPDATE b SET v = 5 WHERE id = 3;
-- check
DROP TABLE a;
ALTER VIEW inner_view RENAME TO renamed;
-- stop
CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO renamed DO INSTEAD SELECT id, -v AS v, 1 AS more FROM b;
-- start
-- check
CREATE OR REPLACE VIEW outer_view AS SELECT sum(v) AS total FROM renamed;
CREATE STREAM kept AS (SELECT * FROM STREAMING INSERT outer_view);
-- error would break stream public.kept.*replaced view
CREATE OR REPLACE VIEW renamed AS SELECT id, v, 1 AS more FROM b;
CREATE OR REPLACE VIEW outer_view AS   SELECT sum(v)   AS total FROM renamed;
DROP STREAM kept;
CREATE OR REPLACE VIEW outer_view AS SELECT (sum(v) * random())::bigint AS total FROM renamed;
-- failed s random
CREATE OR REPLACE VIEW outer_view AS SELECT total FROM s;
-- error own table
ALTER STREAM s RESUME;
CREATE OR REPLACE VIEW outer_view AS SELECT count(*) AS total FROM renamed;
ALTER STREAM s RESUME;
-- check
DROP VIEW renamed CASCADE;
-- failed s CASCADE
