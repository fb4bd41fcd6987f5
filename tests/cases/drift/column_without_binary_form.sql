-- One column with no binary form, which no stream uses, must change nothing about the values beside it.
CREATE TYPE hue AS ENUM ('red', 'a, "b"');
CREATE DOMAIN score AS numeric(6, 2) CHECK (VALUE > 0);
CREATE TYPE spot AS (name text, at timestamptz, hues hue[]);
CREATE TABLE things (
  id int PRIMARY KEY, acl aclitem[] DEFAULT '{postgres=r/postgres}', hue hue, score score, grid int[], words text[], spot spot,
  span numrange, spans datemultirange, amount numeric, at timestamptz, clock timestamp, took interval, wide float8, narrow real,
  raw bytea, doc jsonb, code char(4), flag boolean, essay text
);
ALTER TABLE things ALTER essay SET STORAGE EXTERNAL;
CREATE PROCEDURE add_things(base int) LANGUAGE sql AS $$
  INSERT INTO things VALUES
    (base + 1, DEFAULT, 'red', 1.5, '[0:1][2:3]={{1,NULL},{3,4}}', ARRAY['NULL', NULL, '', 'å"\'],
     ('x, y', '2001-02-03 04:05:06.789+07', '{red,NULL}')::spot, '[1.50,2)', '{[2020-01-01,2020-02-01),[2021-01-01,)}', 1.2300,
     '1900-01-01 00:00 Europe/Amsterdam', '0044-03-15 12:00 BC', '1 mon -2 days 00:00:03.000004', 0.1::float8 + 0.2::float8, 1e-45,
     '\x00ff5c', '{"a": [1.0, null]}', 'ab', true, repeat('long ', 3000)),
    (base + 2, '{}', 'a, "b"', 9999.99, '{}', '{}', (NULL, NULL, NULL)::spot, 'empty', '{}', 'NaN', 'infinity', '-infinity', '0',
     '-0', 'NaN', '', 'null', '', false, '');
  INSERT INTO things (id, acl) VALUES (base + 3, NULL);
$$;
CALL add_things(0);
CREATE STREAM whole AS (
  SELECT id, hue, score, grid, words, spot, span, spans, amount, at, clock, took, wide, narrow, raw, doc, code, flag, essay
  FROM STREAMING things
);
CREATE STREAM exact AS (SELECT id, amount::text AS digits, float8send(wide) AS bits, md5(essay) FROM STREAMING things);
CREATE STREAM hues AS (SELECT hue, count(*) AS n, sum(score) AS score, max(at) AS last FROM STREAMING things GROUP BY hue);
CALL add_things(10);
-- check
UPDATE things SET acl = '{postgres=w/postgres}';
UPDATE things SET id = id + 100, score = 2 WHERE id IN (1, 11);
-- check
-- The service's connections must not take these for the text of the values.
DO $$ BEGIN
  EXECUTE format('ALTER DATABASE %1$I SET DateStyle = ''SQL, DMY''; ALTER DATABASE %1$I SET extra_float_digits = -3;'
                 'ALTER DATABASE %1$I SET IntervalStyle = sql_standard; ALTER DATABASE %1$I SET array_nulls = off;'
                 'ALTER DATABASE %1$I SET TimeZone = ''Asia/Kolkata''', current_database());
END $$;
-- restart
CALL add_things(20);
DELETE FROM things WHERE id IN (101, 2, 3);
UPDATE things SET essay = essay || '.' WHERE id = 111;
-- check
-- Rows that came with the column leave without it, and the other way round.
ALTER TABLE things DROP acl;
DELETE FROM things WHERE id IN (111, 12);
UPDATE things SET id = id + 100;
ALTER TABLE things ADD acl aclitem[] DEFAULT '{postgres=r/postgres}';
DELETE FROM things WHERE id IN (121, 122);
-- check
CREATE VIEW counts AS SELECT DISTINCT drifts FROM domino.streams;
-- check counts = VALUES (0)
