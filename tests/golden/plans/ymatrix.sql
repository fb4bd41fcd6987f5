SET mx_stream_default_version TO 2;
CREATE TABLE metrics (device int, at timestamp, value float8)
  USING MARS3 WITH (compresstype = zstd, compresslevel = 1) DISTRIBUTED BY (device) ORDER BY (device, at);
CREATE STREAM peaks (device, peak) AS (
  SELECT device, max(value) FROM STREAMING INSERT metrics GROUP BY device WITH NO DATA
) USING MARS3 DISTRIBUTED BY (device);
