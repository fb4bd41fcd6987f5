SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, k int, v int);
INSERT INTO t SELECT i, i % 5, i FROM generate_series(1, 100) i;
CREATE STREAM base AS (SELECT k, count(*) AS n, sum(v) AS total FROM STREAMING t GROUP BY k) WITH (stream_group = g);
CREATE STREAM top AS (SELECT sum(total) AS total FROM STREAMING base) WITH (stream_group = g);
CREATE STREAM shares AS (SELECT id, total - v AS rest FROM STREAMING t JOIN STREAMING base USING (k)) WITH (stream_group = g);
CREATE STREAM outside AS (SELECT max(n) AS n FROM STREAMING base);
CREATE STREAM around AS (SELECT n + 1 AS n FROM STREAMING outside) WITH (stream_group = g);
UPDATE t SET k = 1, v = v + 1 WHERE id < 30;
-- check
CREATE VIEW writers AS SELECT count(DISTINCT xmin::text) FROM (SELECT xmin FROM base WHERE k = 1 UNION ALL SELECT xmin FROM top) w;
-- check writers = VALUES (1)
-- restart
DELETE FROM t WHERE id > 90;
-- check
CREATE TABLE writes (target name, transaction xid8);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN INSERT INTO public.writes VALUES (TG_TABLE_NAME, pg_current_xact_id()); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT OR UPDATE ON base FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER note AFTER INSERT OR UPDATE ON top FOR EACH ROW EXECUTE FUNCTION note();
CREATE VIEW switch AS SELECT count(DISTINCT target) AS tables, count(DISTINCT transaction::text) AS transactions FROM writes;
CREATE OR REPLACE STREAM base AS (SELECT k, sum(2 * v) AS total, min(v) AS least, count(*) AS n FROM STREAMING t WHERE id > 3 GROUP BY k);
-- check switch = VALUES (2, 1)
-- check top
-- check shares
INSERT INTO t VALUES (200, 9, 9);
REFRESH STREAM base;
-- check top
ALTER STREAM base SET (stream_group = none);
UPDATE t SET v = 0 WHERE k = 1;
-- check top
ALTER STREAM base SET (stream_group = g);
UPDATE t SET v = 1 WHERE k = 1;
-- check writers = VALUES (1)
-- lose-data-dir
DELETE FROM t WHERE k = 2;
-- check top
-- check shares
-- check around
CREATE STREAM documents AS (SELECT to_jsonb(top) FROM STREAMING top) WITH (stream_group = g);
CREATE OR REPLACE STREAM top AS (SELECT sum(total) AS total, count(*) FROM STREAMING base);
-- check documents
-- error cannot be in one group with stream public.base.*history
CREATE STREAM ever AS (SELECT k FROM STREAMING INSERT base) WITH (stream_group = g);
