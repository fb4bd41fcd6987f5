-- Rows that left with a partition of the stream's own table are missed by their retractions, and that is no drift.
CREATE TABLE visits (id int PRIMARY KEY, day int);
CREATE STREAM recent AS (SELECT id, day FROM STREAMING visits) PARTITION BY RANGE (day);
CREATE STREAM seen AS (SELECT id, day FROM STREAMING visits WITH NO DATA) PRIMARY KEY (id, day) PARTITION BY RANGE (day);
CREATE TABLE recent_0 PARTITION OF recent FOR VALUES FROM (0) TO (10);
CREATE TABLE recent_1 PARTITION OF recent FOR VALUES FROM (10) TO (20);
CREATE TABLE seen_0 PARTITION OF seen FOR VALUES FROM (0) TO (10);
CREATE TABLE seen_1 PARTITION OF seen FOR VALUES FROM (10) TO (20);
INSERT INTO visits VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (11, 11), (12, 12);
-- check
DROP TABLE recent_0;
ALTER TABLE seen DETACH PARTITION seen_0;
DELETE FROM visits WHERE id IN (1, 11);
UPDATE visits SET day = 13 WHERE id = 2;
-- check recent = VALUES (2, 13), (12, 12)
-- check seen = VALUES (2, 13), (12, 12)
-- check seen_0 = SELECT n, n FROM generate_series(1, 5) n
-- The purged rows would now have a partition, but still are not in it.
CREATE TABLE recent_rest PARTITION OF recent DEFAULT;
CREATE TABLE seen_again PARTITION OF seen FOR VALUES FROM (0) TO (10);
-- restart
DELETE FROM visits WHERE id = 3;
INSERT INTO visits VALUES (6, 6);
-- check recent = VALUES (2, 13), (6, 6), (12, 12)
-- check seen = VALUES (2, 13), (6, 6), (12, 12)
CREATE VIEW counts AS SELECT DISTINCT state, drifts FROM domino.streams;
-- check counts = VALUES ('running', 0)
