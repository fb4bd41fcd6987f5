-- What is new is computed where all rows are still there. Elsewhere it is NULL, and stays so.
SET domino.dialect = extended;
CREATE TABLE readings (id int PRIMARY KEY, day int, value int, note text);
CREATE STREAM daily AS (SELECT day, avg(value) AS mean, count(DISTINCT note) AS notes FROM STREAMING INSERT readings GROUP BY day);
CREATE STREAM overall AS (SELECT count(*) AS n FROM STREAMING INSERT readings);
CREATE STREAM spelled AS (SELECT value / 4.0 - 1 AS k, count(*) FROM STREAMING INSERT readings WHERE id > 3 GROUP BY 1);
CREATE STREAM log AS (SELECT id, value FROM STREAMING INSERT readings WHERE value > 0);
INSERT INTO readings VALUES (1, 1, 10, 'p'), (2, 2, 20, 'q'), (3, 2, 4, 'q'), (4, 3, 30, 'r'), (5, 4, 1, 's');
DELETE FROM readings WHERE id <= 2;
UPDATE readings SET value = 2 WHERE id = 5;
CREATE OR REPLACE STREAM daily AS (
  SELECT day, max(note) AS last, avg(value) AS mean, count(DISTINCT note) AS notes, sum(value) FROM STREAMING INSERT readings GROUP BY day);
CREATE OR REPLACE STREAM overall AS (SELECT count(*) + 1 AS more, min(id) FROM STREAMING INSERT readings);
CREATE OR REPLACE STREAM spelled AS (SELECT value / 4.0 - 1 AS k, count(*), max(note) FROM STREAMING INSERT readings WHERE id > 3 GROUP BY 1);
CREATE OR REPLACE STREAM log AS (SELECT id, value AS amount, note FROM STREAMING INSERT readings WHERE value > 0);
-- check daily = VALUES (1, 10, 1, NULL, NULL), (2, 12, 1, NULL, NULL), (3, 30, 1, 'r', 30), (4, 1, 1, NULL, NULL)
-- check overall = VALUES (6, NULL::int)
-- check spelled = VALUES (6.5, 1, 'r'), (-0.75, 1, NULL)
-- check log = VALUES (1, 10, NULL), (2, 20, NULL), (3, 4, 'q'), (4, 30, 'r'), (5, 1, NULL)
-- lose-data-dir
INSERT INTO readings VALUES (6, 2, 6, 't'), (7, 3, 32, 'r'), (8, 5, 1, 'u');
-- check daily = VALUES (1, 10, 1, NULL, NULL), (2, 10, 2, NULL, NULL), (3, 31, 1, 'r', 62), (4, 1, 1, NULL, NULL), (5, 1, 1, 'u', 1)
CREATE OR REPLACE STREAM daily AS (
  SELECT day, count(DISTINCT note) AS notes, sum(value), min(id) FROM STREAMING INSERT readings GROUP BY day HAVING avg(value) <> 10 OR day = 2);
-- check daily = VALUES (2, 2, NULL, NULL), (3, 1, 62, 4), (4, 1, NULL, NULL), (5, 1, 1, 8)
-- error groups are not the same.*DISCARD HISTORY
CREATE OR REPLACE STREAM overall AS (SELECT count(*) AS n FROM STREAMING INSERT readings WHERE value > 5);
-- error DISCARD HISTORY
CREATE OR REPLACE STREAM daily AS (SELECT note, count(*) FROM STREAMING INSERT readings GROUP BY note);
-- error "amount" would have other values
CREATE OR REPLACE STREAM log AS (SELECT id, value * 2 AS amount FROM STREAMING INSERT readings WHERE value > 0);
