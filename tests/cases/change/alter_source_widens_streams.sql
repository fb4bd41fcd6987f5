-- The streams on streams follow too, and none that does not use the column is touched.
SET domino.dialect = extended;
CREATE TABLE clicks (id int PRIMARY KEY, page varchar(5), ms int, price numeric(5, 2));
INSERT INTO clicks VALUES (1, 'home', 10, 1), (2, 'cart', 20, 2), (3, 'home', 25, 3);
CREATE STREAM slow AS (SELECT id, page FROM STREAMING clicks WHERE ms > 15) PRIMARY KEY (id);
CREATE STREAM pages AS (SELECT page, sum(id), max(id) FROM STREAMING slow GROUP BY page);
CREATE STREAM prices AS (SELECT price FROM STREAMING clicks);
CREATE VIEW quick AS SELECT id, ms FROM clicks WHERE ms < 15;
CREATE STREAM on_view AS (SELECT * FROM STREAMING quick);
CREATE INDEX ON slow (page);
-- check (SELECT obj_description('domino_queries.slow'::regclass) ~ 'alter_source') c = VALUES (true)
-- error view quick
CALL domino.alter_source('ALTER TABLE clicks ALTER id TYPE bigint');
BEGIN;
CALL domino.alter_source('ALTER TABLE clicks ALTER page TYPE text');
ROLLBACK;
-- check
BEGIN;
INSERT INTO clicks VALUES (4, 'shop', 40, 4);
CALL domino.alter_source('DROP VIEW quick; ALTER TABLE clicks ALTER id TYPE bigint, ALTER page TYPE text;
                          CREATE VIEW quick AS SELECT id, ms FROM clicks WHERE ms < 15');
INSERT INTO clicks VALUES (5000000000, 'checkout', 30, 5), (5000000001, 'x', 1, 5);
COMMIT;
-- check
CALL domino.alter_source('ALTER TABLE clicks ALTER price TYPE int USING price * 100');
-- check
-- error would break stream public.prices
CALL domino.alter_source('ALTER TABLE clicks DROP price');
-- restart
DELETE FROM clicks WHERE id = 2;
-- check
