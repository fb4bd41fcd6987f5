-- Columns that were NOT NULL when a stream was planned may come to hold NULLs.
CREATE TABLE trips (id int PRIMARY KEY, line int NOT NULL, fare int NOT NULL, note text NOT NULL);
CREATE TABLE lines (line int NOT NULL, colour text NOT NULL);
INSERT INTO trips VALUES (1, 0, 0, ''), (2, 1, 30, 'late'), (3, 1, 50, 'full');
INSERT INTO lines VALUES (0, 'red'), (1, 'blue');
CREATE STREAM copied AS (SELECT id, fare, fare + 1 AS raised, coalesce(note, 'none') AS note FROM STREAMING trips);
CREATE STREAM cheap AS (SELECT id FROM STREAMING trips WHERE fare * 2 < 70);
CREATE STREAM unpaid AS (SELECT id FROM STREAMING trips WHERE fare IS NULL);
CREATE STREAM per_line AS (
  SELECT line, count(*) AS n, count(fare) AS paid, sum(fare), avg(fare), min(fare) FROM STREAMING trips GROUP BY line);
CREATE STREAM paired AS (SELECT id, colour FROM STREAMING trips JOIN STREAMING lines USING (line));
CREATE STREAM coloured AS (SELECT id, fare, colour FROM STREAMING trips LEFT JOIN lines USING (line));
-- check
BEGIN;
INSERT INTO trips VALUES (4, 0, 20, 'before');
ALTER TABLE trips ALTER line DROP NOT NULL, ALTER fare DROP NOT NULL, ALTER note DROP NOT NULL;
ALTER TABLE lines ALTER line DROP NOT NULL, ALTER colour DROP NOT NULL;
INSERT INTO lines VALUES (NULL, 'grey'), (2, NULL);
INSERT INTO trips VALUES (5, NULL, NULL, NULL), (6, 2, NULL, 'free'), (7, NULL, 10, NULL);
UPDATE trips SET fare = NULL WHERE id = 2;
COMMIT;
-- check
-- restart
UPDATE trips SET line = 1, fare = 5 WHERE id = 5;
UPDATE trips SET line = NULL, note = NULL WHERE id = 3;
DELETE FROM trips WHERE id = 6;
-- check
