-- The text of an xml value is the stored one, whose declaration the WAL's decoder does not give as it is.
CREATE TABLE pages (id int PRIMARY KEY, body xml);
INSERT INTO pages VALUES (1, '<?xml version="1.0" encoding="UTF-8"?><a/>'), (2, '<a/>'), (3, NULL);
CREATE STREAM texts AS (SELECT id, body::text AS body FROM STREAMING pages);
CREATE STREAM sizes AS (SELECT length(body::text) AS size, count(*) AS n FROM STREAMING pages GROUP BY 1);
CREATE STREAM passed_on AS (SELECT id, body FROM STREAMING pages);
-- check
INSERT INTO pages VALUES (4, E'<?xml version="1.0"?>\n<b/>'), (5, '<?xml  version=''1.0'' standalone=''yes''?><c/>');
-- check
-- Only the declaration changes.
UPDATE pages SET body = '<?xml version="1.0"?><a/>' WHERE id IN (1, 2);
-- check
-- restart
DELETE FROM pages WHERE id IN (1, 4);
UPDATE pages SET id = 6 WHERE id = 5;
-- check
-- error xml
CREATE STREAM texts_taken AS (SELECT id, body::text AS body FROM STREAMING INSERT pages);
CREATE STREAM taken AS (SELECT id, body FROM STREAMING INSERT pages);
INSERT INTO pages VALUES (7, '<?xml version="1.0"?><d/>');
-- check
