-- Streams that are split among workers by DISTRIBUTED BY, and some that cannot be. The state keeps its split when the
-- number of workers changes, and spills.
-- flags --workers 3 --memory 1MB
SET domino.dialect = extended;
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE TABLE a (id int PRIMARY KEY, k int, big bigint, name text, n numeric, m mood);
CREATE TABLE b (k int, name varchar(10), v int);
CREATE FUNCTION fill(first int, last int) RETURNS void LANGUAGE sql AS $$
  INSERT INTO a SELECT i, nullif(i % 700, 3), (i % 90)::bigint << 33, nullif('n' || i % 50, 'n7'), round(i % 9, i % 3),
    (enum_range(NULL::mood))[1 + i % 3] FROM generate_series(first, last) i;
  INSERT INTO b SELECT nullif(i % 900, 5), 'n' || i % 70, i % 11 FROM generate_series(first, last, 20) i $$;
SELECT fill(1, 5000);
CREATE STREAM by_two AS (SELECT big, name, count(*), sum(n), max(m) FROM STREAMING a GROUP BY 1, 2) DISTRIBUTED BY (name, big);
CREATE STREAM by_spelled AS (SELECT n, count(*) FROM STREAMING a GROUP BY n) DISTRIBUTED BY (n);
CREATE STREAM filtered AS (SELECT id, md5(name), 100 / (id % 7) AS q FROM STREAMING a WHERE id % 7 > 0) DISTRIBUTED BY (id);
CREATE STREAM joined AS (SELECT b.k, id, v FROM STREAMING a JOIN STREAMING b USING (k)) DISTRIBUTED BY (k);
CREATE STREAM off_key AS (SELECT id, v FROM STREAMING a JOIN STREAMING b USING (k)) DISTRIBUTED BY (id);
CREATE STREAM crossed AS (SELECT x.k, x.v FROM STREAMING b x JOIN STREAMING b y ON x.k = y.v) DISTRIBUTED BY (k);
CREATE STREAM padded AS (SELECT a.k, b.k AS other, id FROM STREAMING a LEFT JOIN STREAMING b USING (k)) DISTRIBUTED BY (k, other);
CREATE STREAM names AS (SELECT name FROM STREAMING a EXCEPT ALL SELECT name FROM STREAMING b) DISTRIBUTED BY (name);
CREATE STREAM latest AS (SELECT DISTINCT ON (k) k, id FROM STREAMING a ORDER BY k, m, id DESC) DISTRIBUTED BY (k);
CREATE STREAM ranked AS (SELECT k, rank() OVER (PARTITION BY k ORDER BY id) FROM STREAMING a) DISTRIBUTED BY (k);
-- check
SELECT fill(5001, 12000);
UPDATE a SET k = k + 1, name = name || 'x' WHERE id % 5 = 0;
-- check
-- flags --workers 1
DELETE FROM a WHERE id % 3 = 0;
DELETE FROM b WHERE v = 2;
-- check
-- restart
UPDATE a SET k = 1 WHERE id = 1;
-- check
