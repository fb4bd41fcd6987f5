-- An extension's type gains a binary form, in which its values then come.
CREATE EXTENSION ltree VERSION '1.1';
CREATE TABLE topics (id int PRIMARY KEY, path ltree);
INSERT INTO topics VALUES (1, 'arts.music');
CREATE STREAM depths AS (SELECT id, path, nlevel(path) FROM STREAMING topics);
ALTER EXTENSION ltree UPDATE;
INSERT INTO topics VALUES (2, 'arts');
DELETE FROM topics WHERE id = 1;
-- check

-- Nothing but a plain column gives the text of xml as it is stored.
CREATE TYPE letter AS (body xml);
CREATE TABLE post (id int PRIMARY KEY, first letter, others xml[]);
-- error array or a composite
CREATE STREAM refused AS (SELECT (first).body::text FROM STREAMING post);
-- error array or a composite
CREATE STREAM refused AS (SELECT others::text[] FROM STREAMING post);
-- error array or a composite
CREATE STREAM refused AS (SELECT others[1]::text FROM STREAMING post);
CREATE STREAM printed AS (SELECT id, first::text, others::text FROM STREAMING post);
INSERT INTO post VALUES (1, ROW('<?xml version="1.0"?><p/>'), ARRAY['<?xml version="1.0"?><q/>'::xml]);
-- check
