-- Table `ever` has each row as it was last, unless it was deleted as a correction.
SET domino.dialect = extended;
CREATE TABLE usage (id int, month int, tenant numeric, units int, cost float8, note text, PRIMARY KEY (id, month)) PARTITION BY LIST (month);
CREATE TABLE usage_1 PARTITION OF usage FOR VALUES IN (1);
CREATE TABLE usage_2 PARTITION OF usage FOR VALUES IN (2);
CREATE TABLE usage_3 PARTITION OF usage FOR VALUES IN (3);
CREATE TABLE usage_4 PARTITION OF usage FOR VALUES IN (4);
CREATE TABLE tenants (id numeric PRIMARY KEY, plan text);
INSERT INTO tenants SELECT i, 'plan ' || i % 2 FROM generate_series(0, 4) i;
INSERT INTO usage SELECT i, 1 + i % 4, i % 5, i * 37 % 101, i / 8.0, 'n' || i % 7 FROM generate_series(1, 3000) i;
CREATE TABLE ever AS TABLE usage;
CREATE VIEW all_lifetime AS SELECT tenant, count(*), sum(units), avg(cost), min(units), max(units), max(note) AS note,
  count(DISTINCT note) AS notes, bit_or(units), stddev(units) FROM ever GROUP BY tenant;
CREATE STREAM lifetime AS (SELECT tenant, count(*), sum(units), avg(cost), min(units), max(units), max(note) AS note,
  count(DISTINCT note) AS notes, bit_or(units), stddev(units) FROM STREAMING usage GROUP BY tenant) WITH (on_purge = keep);
CREATE STREAM total AS (SELECT count(*), max(id) FROM STREAMING usage) WITH (on_purge = keep);
CREATE STREAM by_plan AS (SELECT plan, sum(units), min(u.id) FROM STREAMING usage u JOIN tenants t ON t.id = tenant GROUP BY plan)
  WITH (on_purge = keep);
CREATE STREAM present AS (SELECT tenant, count(*), max(units) FROM STREAMING usage GROUP BY tenant);
DROP TABLE usage_1;
TRUNCATE usage_2;
BEGIN;
DELETE FROM usage WHERE id = 2;
SAVEPOINT undone;
SELECT domino.purge();
ROLLBACK TO undone;
DELETE FROM usage WHERE id = 6;
SELECT domino.purge();
UPDATE usage SET units = 500 WHERE id = 10;
DELETE FROM usage WHERE month = 3 AND id < 2000;
INSERT INTO usage VALUES (4000, 2, 1, -1, 0, 'z');
COMMIT;
DELETE FROM usage WHERE id > 2900 AND id < 4000;
DELETE FROM ever WHERE id IN (2, 6) OR (id > 2900 AND month > 2);
UPDATE ever SET units = 500 WHERE id = 10;
INSERT INTO ever VALUES (4000, 2, 1, -1, 0, 'z');
-- check lifetime = TABLE all_lifetime
-- check total = SELECT count(*), max(id) FROM ever
-- check by_plan = SELECT plan, sum(units), min(u.id) FROM ever u JOIN tenants t ON t.id = tenant GROUP BY plan
-- check present
-- restart
ALTER TABLE usage DETACH PARTITION usage_4;
REFRESH STREAM lifetime;
DELETE FROM usage WHERE id = 4000;
DELETE FROM ever WHERE id = 4000;
-- check lifetime = TABLE all_lifetime
-- check by_plan = SELECT plan, sum(units), min(u.id) FROM ever u JOIN tenants t ON t.id = tenant GROUP BY plan
-- stop
BEGIN;
SELECT domino.purge();
DELETE FROM usage WHERE id < 2500;
COMMIT;
-- lose-data-dir
-- start
-- check lifetime = TABLE all_lifetime
-- check total = SELECT count(*), max(id) FROM ever
-- failed by_plan may hide a purge
ALTER STREAM by_plan RESUME;
-- check by_plan = SELECT plan, sum(units), min(u.id) FROM ever u JOIN tenants t ON t.id = tenant GROUP BY plan
-- error DISCARD HISTORY
REFRESH STREAM by_plan;
REFRESH STREAM lifetime DISCARD HISTORY;
-- check lifetime
