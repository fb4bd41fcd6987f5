-- These functions are not immutable, but the stream follows what they depend on.
SET domino.dialect = extended;
CREATE EXTENSION unaccent;
CREATE TYPE status AS ENUM ('open', 'done');
CREATE TABLE t (name text, status status);
INSERT INTO t VALUES ('Émile', 'open');
CREATE STREAM counts AS (SELECT s, count(name) FROM unnest(enum_range(NULL::status)) s LEFT JOIN STREAMING t ON status = s GROUP BY s);
CREATE STREAM names AS (SELECT unaccent(name), enum_last(status) FROM STREAMING t);
-- check
ALTER TYPE status ADD VALUE 'lost';
INSERT INTO t VALUES ('Zoë', 'lost');
-- check
CREATE STREAM kept AS (SELECT enum_last(status) FROM STREAMING INSERT t);
-- error would break stream public.kept
ALTER TYPE status ADD VALUE 'found';
