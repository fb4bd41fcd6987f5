CREATE TABLE usage (id int PRIMARY KEY, tenant text, units int);
INSERT INTO usage VALUES (1, 'a', 1), (2, 'a', 10);
CREATE STREAM lifetime AS (SELECT tenant, sum(100 / units) AS units FROM STREAMING usage GROUP BY tenant) WITH (on_purge = keep, on_error = skip);
INSERT INTO usage VALUES (3, 'a', 0);
-- check domino.stream_errors = SELECT name, sqlstate, message, row, 1 FROM domino.stream_errors WHERE sqlstate = '22012'
TRUNCATE usage;
INSERT INTO usage VALUES (4, 'a', 100), (5, 'b', 50);
-- check lifetime = VALUES ('a', 111), ('b', 2)
-- check (SELECT count(*) FROM domino.stream_errors) e = VALUES (0)
-- stop
TRUNCATE usage;
INSERT INTO usage VALUES (6, 'c', 25);
-- lose-data-dir
-- start
-- failed lifetime may hide a purge
-- check lifetime = VALUES ('a', 111), ('b', 2)
-- error may have missed a purge
REFRESH STREAM lifetime;
ALTER STREAM lifetime RESUME;
-- check lifetime = VALUES ('a', 110), ('c', 4)
CREATE OR REPLACE STREAM lifetime AS (SELECT tenant, sum(100 / units) AS units, max(id) FROM STREAMING usage GROUP BY tenant) WITH (on_purge = keep);
INSERT INTO usage VALUES (7, 'a', 100);
TRUNCATE usage;
REFRESH STREAM lifetime;
-- check lifetime = VALUES ('a', 111, NULL), ('c', 4, 6)
-- error no longer keep purged rows
CREATE OR REPLACE STREAM lifetime AS (SELECT tenant, sum(100 / units) AS units, max(id) FROM STREAMING usage GROUP BY tenant);
-- error Use CREATE OR REPLACE
ALTER STREAM lifetime SET (on_purge = retract);
-- error needs an aggregate
CREATE STREAM s AS (SELECT id FROM STREAMING usage) WITH (on_purge = keep);
-- error fixed size
CREATE STREAM s AS (SELECT tenant, array_agg(id ORDER BY id) FROM STREAMING usage GROUP BY tenant) WITH (on_purge = keep);
-- error STREAMING ALL
CREATE STREAM s AS (SELECT tenant, count(*) FROM STREAMING INSERT usage GROUP BY tenant) WITH (on_purge = keep);
