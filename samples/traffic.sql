-- Two tables that both change, joined. Run it with: build/domino dev samples/traffic.sql
CREATE TABLE traffic (road text, measured timestamp, speed int, PRIMARY KEY (road, measured));
CREATE TABLE incidents (id int PRIMARY KEY, road text, began timestamp, ended timestamp, kind text);

-- Both are streamed, so it does not matter which row arrives first.
CREATE STREAM slowdowns AS (
  SELECT t.road, t.measured, t.speed, i.kind
  FROM STREAMING traffic t
    JOIN STREAMING incidents i ON i.road = t.road AND t.measured >= i.began AND (i.ended IS NULL OR t.measured < i.ended)
  WHERE t.speed < 40
);

INSERT INTO traffic VALUES
  ('A1', '2025-05-06 08:00', 95), ('A1', '2025-05-06 08:10', 20), ('A1', '2025-05-06 08:40', 35),
  ('B7', '2025-05-06 08:10', 15);

-- A late report picks up the measurements that were there before it.
INSERT INTO incidents VALUES (1, 'A1', '2025-05-06 08:05', NULL, 'collision');
CALL domino.sync();
SELECT * FROM slowdowns ORDER BY measured;

-- A correction takes back those that no longer match.
UPDATE incidents SET ended = '2025-05-06 08:30' WHERE id = 1;
CALL domino.sync();
SELECT * FROM slowdowns ORDER BY measured;
