-- Rows enter and leave a window as time passes, with no write and no sync.
-- clock 2030-06-01 12:00:00
SET domino.dialect = extended;
CREATE TABLE visits (id int PRIMARY KEY, page text, at timestamptz);
INSERT INTO visits SELECT n, 'p' || n % 3, now() + n * interval '10 min' FROM generate_series(-20, 20) n;
INSERT INTO visits VALUES (100, 'p0', NULL), (101, 'p1', 'infinity'), (102, 'p2', '-infinity');
CREATE STREAM last_hour AS (
  SELECT page, count(*) AS visits FROM STREAMING visits WHERE at > now() - interval '1 hour' AND at <= now() GROUP BY page);
CREATE STREAM total AS (SELECT sum(visits) AS visits, current_date AS day FROM STREAMING last_hour);
CREATE STREAM old AS (SELECT id FROM STREAMING visits WHERE at < now() - interval '1 hour');
-- check
-- clock 2030-06-01 12:25:00
-- await last_hour
-- await total
-- await old
-- A row that is written with now() is in the window as soon as the stream has it.
CREATE TABLE seen (visits bigint);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO seen SELECT count(*) FROM visits WHERE id = NEW.id AND NOT NEW.is_past; RETURN NULL; END $$;
CREATE STREAM marked AS (SELECT id, at <= now() AS is_past FROM STREAMING visits WHERE id >= 200);
CREATE TRIGGER note AFTER INSERT OR UPDATE ON marked FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO visits VALUES (200, 'new', now());
-- await marked
-- check seen = VALUES (0)
-- Rows that have left for good are changed and deleted, and some come back.
UPDATE visits SET page = 'other' WHERE id < -10;
UPDATE visits SET at = now() - interval '5 min' WHERE id IN (-20, -3, 100);
DELETE FROM visits WHERE id % 4 = 0;
-- check
-- stop
-- clock 2030-06-01 13:35:00
-- start
-- await last_hour
ALTER STREAM last_hour PAUSE;
-- clock 2030-06-01 14:45:00
ALTER STREAM last_hour RESUME;
CREATE VIEW resumed AS SELECT clock > '2030-06-01 14:45+00' FROM domino.streams WHERE name = 'last_hour';
-- check resumed = VALUES (true)
-- restart
-- check
-- The server's clock is set back. The streams' stay, through a rebuild too.
-- clock 2030-06-01 12:00:00
INSERT INTO visits VALUES (300, 'late', now());
REFRESH STREAM last_hour;
-- lose-data-dir
-- check
-- check resumed = VALUES (true)
-- clock 2030-06-02 00:00:01
-- await total
-- check
CREATE VIEW drifted AS SELECT name FROM domino.streams WHERE drifts > 0;
-- check drifted = SELECT '' WHERE false
