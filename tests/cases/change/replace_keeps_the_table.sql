-- Only the difference is written, to the same table, under the views and streams that read it.
SET domino.dialect = extended;
CREATE TABLE sales (id int PRIMARY KEY, shop text, amount int);
INSERT INTO sales VALUES (1, 'a', 5), (2, 'a', -2), (3, 'b', 7);
CREATE OR REPLACE STREAM totals AS (SELECT shop, sum(amount) AS total FROM STREAMING sales GROUP BY shop);
CREATE INDEX by_total ON totals (total);
CREATE VIEW report AS SELECT shop, total FROM totals;
CREATE STREAM large AS (SELECT shop FROM STREAMING totals WHERE total > 4);
CREATE STREAM whole AS (SELECT to_jsonb(t) FROM STREAMING totals t);
CREATE TABLE log (op text, shop text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (TG_OP, NEW.shop); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON totals FOR EACH ROW EXECUTE FUNCTION note();
CREATE TABLE before AS SELECT 'totals'::regclass::oid AS id;
CREATE OR REPLACE STREAM totals AS (SELECT shop, sum(amount) AS total FROM STREAMING sales WHERE amount > 0 GROUP BY shop);
-- check
-- check log = VALUES ('UPDATE', 'a')
-- check before = SELECT 'totals'::regclass::oid
CREATE TABLE query AS SELECT 'domino_queries.totals'::regclass::oid AS id;
CREATE OR REPLACE STREAM totals AS (
  select sales.shop, SUM(amount) total from streaming all public.sales where (amount > 0) group by 1) WITH (on_error = skip) DISCARD HISTORY;
-- check query = SELECT 'domino_queries.totals'::regclass::oid
-- check (SELECT name FROM domino.streams WHERE on_error='skip') s = VALUES ('totals')
CREATE OR REPLACE STREAM totals AS (SELECT shop, sum(amount) AS total, count(*) AS n FROM STREAMING sales GROUP BY shop);
INSERT INTO sales VALUES (4, 'c', 9);
-- restart
-- check
-- check (SELECT name FROM domino.streams WHERE on_error='skip') s = VALUES ('totals')
-- error total.*used by.*(index by_total.*stream public.large.*view public.report|index public.by_total.*stream public.large.*view public.report)
CREATE OR REPLACE STREAM totals AS (SELECT shop FROM STREAMING sales GROUP BY shop);
-- error change the type of column total.*report
CREATE OR REPLACE STREAM totals AS (SELECT shop, avg(amount) AS total FROM STREAMING sales GROUP BY shop);
-- error read its own table
CREATE OR REPLACE STREAM totals AS (SELECT shop, count(*) AS total FROM STREAMING large GROUP BY shop);
-- error not a stream
CREATE OR REPLACE STREAM log AS (SELECT shop FROM STREAMING sales);
-- error division by zero
CREATE OR REPLACE STREAM totals AS (SELECT shop, sum(7 / (amount - 7)) AS total FROM STREAMING sales GROUP BY shop) WITH (on_error = fail);
DELETE FROM sales WHERE id = 1;
-- check
-- check (SELECT count(*) FROM pg_class WHERE relname LIKE '%draft%') c = VALUES (0)
