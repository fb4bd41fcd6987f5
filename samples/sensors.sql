-- Totals that outlive the readings they came from. Run it with: build/domino dev samples/sensors.sql
CREATE TABLE readings (sensor text, taken timestamp NOT NULL, celsius float8) PARTITION BY RANGE (taken);
CREATE TABLE readings_january PARTITION OF readings FOR VALUES FROM ('2025-01-01') TO ('2025-02-01');
CREATE TABLE readings_february PARTITION OF readings FOR VALUES FROM ('2025-02-01') TO ('2025-03-01');

-- STREAMING INSERT takes no deletes, and so keeps nothing but the totals.
CREATE STREAM monthly_readings AS (
  SELECT sensor, date_trunc('month', taken)::date AS month,
         count(*) AS readings, avg(celsius) AS mean, min(celsius) AS coldest, max(celsius) AS warmest
  FROM STREAMING INSERT readings
  GROUP BY 1, 2
);

INSERT INTO readings VALUES
  ('cellar', '2025-01-10 06:00', 9.5), ('cellar', '2025-01-20 06:00', 10.5), ('roof', '2025-01-20 06:00', -4),
  ('cellar', '2025-02-05 06:00', 11);

-- The purge.
DROP TABLE readings_january;

CALL domino.sync();
SELECT count(*) AS readings_left FROM readings;
SELECT * FROM monthly_readings ORDER BY month, sensor;
