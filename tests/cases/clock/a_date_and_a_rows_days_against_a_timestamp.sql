-- One side counts days, and the other seconds. Havana's summer time ends by repeating the hour after midnight.
-- clock 2024-11-02 12:00:00
SET domino.dialect = extended;
SET TimeZone = 'America/Havana';
CREATE TABLE t (id serial PRIMARY KEY, at timestamptz, plain timestamp, n int);
INSERT INTO t (at, plain, n) SELECT at, at, n
FROM generate_series(timestamptz '2024-10-30', '2024-11-06', '30 min') at, generate_series(-1, 2) n;
INSERT INTO t (at, plain, n) VALUES ('infinity', '-infinity', 1), (NULL, NULL, 1), (now(), now(), NULL);
CREATE STREAM after AS (SELECT id FROM STREAMING t WHERE at > current_date - n);
CREATE STREAM upto AS (SELECT id FROM STREAMING t WHERE current_date + n >= plain);
CREATE STREAM exactly AS (SELECT id FROM STREAMING t WHERE at = current_date - n);
CREATE STREAM within AS (SELECT id FROM STREAMING t WHERE at BETWEEN current_date - n AND current_date + n);
CREATE STREAM fixed AS (SELECT id FROM STREAMING t WHERE current_date - n < timestamp '2024-11-03 06:00');
-- check
-- clock 2024-11-03 12:00:00
-- check
-- clock 2024-11-04 12:00:00
-- check
