-- A stream follows the text search configurations that it uses, however it names them, and their dictionaries.
CREATE TEXT SEARCH DICTIONARY words (TEMPLATE = simple);
CREATE TEXT SEARCH DICTIONARY spare (TEMPLATE = simple);
CREATE TEXT SEARCH CONFIGURATION prose (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION prose ALTER MAPPING FOR asciiword WITH words;
CREATE TABLE books (id int PRIMARY KEY, title text, language regconfig DEFAULT 'prose');
INSERT INTO books VALUES (1, 'the waves'), (2, 'die 39 steps'), (3, 'the'), (4, 'der process');
SET default_text_search_config = 'public.prose';
CREATE STREAM named AS (SELECT id, to_tsvector('prose', title) AS terms FROM STREAMING books);
CREATE STREAM implied AS (SELECT id, to_tsvector(title) AS terms FROM STREAMING books);
CREATE STREAM matched AS (SELECT id FROM STREAMING books WHERE to_tsvector('prose', title) @@ 'the'::tsquery);
CREATE STREAM looked_up AS (SELECT id, ts_lexize('words', title) AS lexemes FROM STREAMING books);
CREATE STREAM by_column AS (SELECT id, to_tsvector(language, title) AS terms FROM STREAMING books);
ALTER TEXT SEARCH DICTIONARY words (STOPWORDS = english);
-- check
ALTER TEXT SEARCH CONFIGURATION prose DROP MAPPING FOR uint;
-- check
SET domino.following = on;
ALTER TEXT SEARCH DICTIONARY words (STOPWORDS = german);
RESET domino.following;
-- check
DELETE FROM books WHERE id = 1;
-- check
DROP STREAM by_column;

CREATE STREAM taken AS (SELECT id, to_tsvector(title) AS terms FROM STREAMING INSERT books);
-- error would break stream.*taken
ALTER TEXT SEARCH DICTIONARY words (STOPWORDS = english);
-- error would break stream.*taken
ALTER TEXT SEARCH CONFIGURATION prose ALTER MAPPING REPLACE words WITH english_stem;
ALTER TEXT SEARCH DICTIONARY spare (STOPWORDS = english);
ALTER TEXT SEARCH CONFIGURATION prose OWNER TO CURRENT_USER;
-- The database's default is not the stream's.
DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_text_search_config = english', current_database()); END $$;
-- restart
INSERT INTO books VALUES (5, 'the remains');
-- check
SET domino.following = on;
ALTER TEXT SEARCH CONFIGURATION prose ALTER MAPPING REPLACE words WITH english_stem;
RESET domino.following;
-- failed taken history
-- check implied
-- check named
