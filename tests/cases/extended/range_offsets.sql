-- An offset that only a stream cannot take is refused as such; an invalid one has PostgreSQL's message.
SET domino.dialect = extended;
CREATE TABLE t (f float8, at timestamp);
INSERT INTO t VALUES (1, '2020-01-01'), (2, '2020-01-02');
-- error cannot use an infinite offset
CREATE STREAM s AS (SELECT count(*) OVER (ORDER BY f RANGE 'infinity' PRECEDING) FROM STREAMING t);
-- error interval with a negative part
CREATE STREAM s AS (SELECT count(*) OVER (ORDER BY at RANGE '1 day -1 hour' PRECEDING) FROM STREAMING t);
-- error invalid preceding or following size
CREATE STREAM s AS (SELECT count(*) OVER (ORDER BY f RANGE 'NaN' PRECEDING) FROM STREAMING t);
-- error invalid preceding or following size
CREATE STREAM s AS (SELECT count(*) OVER (ORDER BY at RANGE '-1 day' PRECEDING) FROM STREAMING t);
CREATE STREAM s AS (SELECT count(*) OVER (ORDER BY f RANGE 1e-1 PRECEDING) FROM STREAMING t);
-- check
