-- A setting that the stream fixes may be read. Any other differs from session to session.
SET domino.dialect = extended;
SET TimeZone = 'Asia/Tokyo';
CREATE TABLE t (at timestamptz);
INSERT INTO t VALUES ('2024-01-01 20:00+00');
CREATE STREAM s AS (SELECT (at AT TIME ZONE current_setting('timezone'))::text AS local, current_setting('TimeZone', true) FROM STREAMING t);
SET TimeZone = 'UTC';
REFRESH STREAM s;
-- check s = VALUES ('2024-01-02 05:00:00', 'Asia/Tokyo')
-- error current_setting.*app.tenant
CREATE STREAM refused AS (SELECT current_setting('app.tenant') FROM STREAMING t);
