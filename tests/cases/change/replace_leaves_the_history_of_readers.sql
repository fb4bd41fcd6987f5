-- A new column has every row written again. Streams that read the table take only what changes for them.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, k int, v text);
CREATE TABLE names (k int PRIMARY KEY, name text);
INSERT INTO t VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c');
INSERT INTO names VALUES (1, 'one'), (2, 'two');
CREATE STREAM bag AS (SELECT k, v FROM STREAMING t);
CREATE STREAM keyed AS (SELECT id, k, v FROM STREAMING t) PRIMARY KEY (id);
CREATE STREAM ever AS (SELECT k, count(*) AS n FROM STREAMING INSERT bag GROUP BY k);
CREATE STREAM named AS (SELECT id, name FROM STREAMING keyed JOIN names USING (k));
CREATE STREAM plain AS (SELECT k, count(*) AS n FROM STREAMING bag GROUP BY k);
UPDATE names SET name = 'uno' WHERE k = 1;
CREATE OR REPLACE STREAM bag AS (SELECT k, v, id FROM STREAMING t);
CREATE OR REPLACE STREAM keyed AS (SELECT id, k, v, id * 2 AS twice FROM STREAMING t) PRIMARY KEY (id);
-- check ever = VALUES (1, 2), (2, 1)
-- check named = VALUES (1, 'one'), (2, 'one'), (3, 'two')
-- No cast leads from these texts to numbers. And one row really changes.
CREATE OR REPLACE STREAM bag AS (SELECT CASE id WHEN 2 THEN 2 ELSE k END AS k, length(v) AS v, id FROM STREAMING t);
-- check ever = VALUES (1, 2), (2, 2)
-- check bag
-- check plain
-- restart
INSERT INTO t VALUES (4, 1, 'd');
-- check ever = VALUES (1, 3), (2, 2)
-- check named = VALUES (1, 'one'), (2, 'one'), (3, 'two'), (4, 'uno')
CREATE STREAM by_text AS (SELECT v, k FROM STREAMING t) PRIMARY KEY (v);
CREATE STREAM seen AS (SELECT count(k) FROM STREAMING INSERT by_text);
-- error history of stream public.seen|primary key
CREATE OR REPLACE STREAM by_text AS (SELECT id AS v, k FROM STREAMING t) PRIMARY KEY (v);
-- check seen = VALUES (4)
