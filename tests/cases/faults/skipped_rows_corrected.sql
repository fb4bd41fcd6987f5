-- domino.stream_errors lists a skipped row until it is corrected or deleted.
CREATE TABLE shares (id int, parts int);
INSERT INTO shares VALUES (101, 2), (102, 0);
CREATE STREAM sizes AS (SELECT id, id / parts AS size FROM STREAMING shares) WITH (on_error = skip);
CREATE VIEW skipped AS
  SELECT name, sqlstate, message, substring("row" FROM '10\d')::int AS id, copies FROM domino.stream_errors;
CREATE VIEW skipped_ids AS SELECT id, copies FROM skipped;
-- check skipped = VALUES ('sizes', '22012', 'division by zero', 102, 1)
INSERT INTO shares VALUES (103, 0), (103, 0), (104, 0), (105, 0);
-- check skipped_ids = VALUES (102, 1), (103, 2), (104, 1), (105, 1)
-- check sizes = VALUES (101, 50)
UPDATE shares SET parts = 2 WHERE id = 102;
DELETE FROM shares WHERE ctid = (SELECT min(ctid) FROM shares WHERE id = 103);
-- check skipped_ids = VALUES (103, 1), (104, 1), (105, 1)
-- check sizes = VALUES (101, 50), (102, 51)
-- restart
UPDATE shares SET parts = 1 WHERE id = 103;
DELETE FROM shares WHERE id = 104;
-- check skipped_ids = VALUES (105, 1)
-- A rebuild lists it once, and the correction still finds it.
REFRESH STREAM sizes;
-- check skipped_ids = VALUES (105, 1)
UPDATE shares SET parts = 5 WHERE id = 105;
-- check skipped_ids = SELECT 0, 0 WHERE false
-- check
