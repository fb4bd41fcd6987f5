-- A query can give a NULL whose type is a domain that forbids it, and so can a stream.
CREATE DOMAIN code AS text NOT NULL;
CREATE DOMAIN short_code AS code CHECK (length(VALUE) < 4);
CREATE DOMAIN weight AS int CHECK (VALUE IS NOT NULL);
CREATE TABLE crates (id int PRIMARY KEY, port int);
CREATE TABLE ports (port int PRIMARY KEY, name short_code, most weight);
INSERT INTO ports VALUES (1, 'OSL', 10), (3, 'RIX', 30);
INSERT INTO crates VALUES (1, 1), (2, 2);
SET domino.dialect = extended;
CREATE STREAM padded AS (SELECT c.id, p.name, p.most FROM STREAMING crates c FULL JOIN STREAMING ports p USING (port));
CREATE STREAM keyed AS (SELECT c.id, p.name FROM STREAMING crates c LEFT JOIN STREAMING ports p USING (port)) PRIMARY KEY (id);
CREATE STREAM rolled AS (SELECT name, count(*) AS n FROM STREAMING ports GROUP BY ROLLUP (name));
CREATE STREAM computed AS (
  SELECT c.id, format('%s/%s', p.name, p.most) AS label FROM STREAMING crates c LEFT JOIN STREAMING ports p USING (port)
);
CREATE STREAM below AS (SELECT name, most FROM STREAMING padded);
-- check
INSERT INTO crates SELECT n, n % 5 FROM generate_series(3, 20000) n;
-- check
DELETE FROM crates WHERE id > 5;
-- check
DELETE FROM ports WHERE port = 1;
INSERT INTO ports VALUES (2, 'GDN', 20);
-- check
REFRESH STREAM padded;
-- check
