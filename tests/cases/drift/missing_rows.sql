-- Rows taken out of a stream's table by hand are found missing, in a small step and in a large one.
CREATE TABLE seats (id int PRIMARY KEY, hall int);
CREATE STREAM plain AS (SELECT id, hall FROM STREAMING seats);
CREATE STREAM keyed AS (SELECT id, hall FROM STREAMING seats) PRIMARY KEY (id);
CREATE STREAM copies AS (SELECT hall FROM STREAMING seats);
CREATE STREAM halls AS (SELECT hall, count(*) AS n FROM STREAMING seats GROUP BY hall);
CREATE STREAM parted AS (SELECT id, hall FROM STREAMING seats) PARTITION BY LIST (hall);
CREATE TABLE parted_all PARTITION OF parted DEFAULT;
CREATE STREAM sold AS (SELECT id, hall FROM STREAMING seats WITH NO DATA);
CREATE PROCEDURE remove_halls(halls int[]) LANGUAGE plpgsql SET domino.internal_modify = on AS $$
DECLARE
  stream text;
BEGIN
  FOR stream IN SELECT name FROM domino.streams LOOP
    EXECUTE format('DELETE FROM %s WHERE hall = ANY ($1)', stream) USING halls;
  END LOOP;
END $$;
INSERT INTO seats SELECT n, n / 2 FROM generate_series(0, 19999) n;
CALL domino.sync();
CALL remove_halls('{1, 2}');
UPDATE seats SET hall = 0 WHERE id = 2;
-- check plain
-- failed sold drifted
DROP STREAM sold;
-- check
CALL remove_halls('{3, 9999}');
DELETE FROM seats WHERE hall > 5;
-- check
CREATE VIEW counts AS SELECT DISTINCT drifts FROM domino.streams;
-- check counts = VALUES (2)
