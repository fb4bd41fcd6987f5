-- Triggers on a stream's table find names by the search_path of that stream's CREATE STREAM.
CREATE SCHEMA north;
CREATE SCHEMA south;
CREATE TABLE north.journal (what text, id int);
CREATE TABLE south.journal (what text, id int);
CREATE TABLE boats (id int PRIMARY KEY);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN INSERT INTO journal VALUES (TG_OP, coalesce(NEW.id, OLD.id)); RETURN NULL; END';
SET search_path = north, public;
CREATE STREAM public.odd AS (SELECT id FROM STREAMING boats WHERE id % 2 = 1);
SET search_path = south, public;
CREATE STREAM public.even AS (SELECT id FROM STREAMING boats WHERE id % 2 = 0);
RESET search_path;
CREATE TRIGGER note AFTER INSERT OR DELETE ON odd FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER note AFTER INSERT OR DELETE ON even FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO boats VALUES (1), (2);
-- check
-- restart
DELETE FROM boats;
-- check north.journal = VALUES ('INSERT', 1), ('DELETE', 1)
-- check south.journal = VALUES ('INSERT', 2), ('DELETE', 2)
TRUNCATE north.journal;
INSERT INTO boats SELECT generate_series(1, 39999, 2);
-- check north.journal = SELECT 'INSERT', id FROM boats
