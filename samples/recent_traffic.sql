-- The last 15 minutes of traffic. Run it with: build/domino dev samples/recent_traffic.sql
CREATE TABLE passages (road text, passed timestamptz DEFAULT now(), speed int);

-- Only the passages of the window take any state, however long the table grows.
CREATE STREAM last_15_minutes AS (
  SELECT road, count(*) AS cars, round(avg(speed)) AS speed
  FROM STREAMING passages
  WHERE passed > now() - interval '15 minutes'
  GROUP BY road
) WITH (dialect = extended);

INSERT INTO passages VALUES
  ('A1', now() - interval '1 hour', 110), ('A1', now() - interval '14 minutes 56 seconds', 100),
  ('A1', now() - interval '5 minutes', 40), ('A1', now(), 20), ('B7', now() - interval '14 minutes 56 seconds', 70);
CALL domino.sync();
SELECT * FROM last_15_minutes ORDER BY road;

-- Nothing is written, and two passages leave the window.
SELECT pg_sleep(4);
CALL domino.sync();
SELECT * FROM last_15_minutes ORDER BY road;
