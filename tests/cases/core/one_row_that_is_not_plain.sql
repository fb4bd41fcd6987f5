-- Insertions with no NULL take a loop of their own. One other row, wherever it stands, must keep them from it.
CREATE TABLE t (id serial PRIMARY KEY, k int, v bigint);
CREATE PROCEDURE put(rows int, null_key int, null_value int) LANGUAGE sql AS $$
  INSERT INTO t (k, v)
  SELECT CASE WHEN n <> null_key THEN n % 3 END, CASE WHEN n <> null_value THEN n END FROM generate_series(1, rows) n;
$$;
CREATE STREAM s AS (SELECT k, count(*) AS rows, count(v) AS values, avg(v) FROM STREAMING t GROUP BY k);
CALL put(3000, 0, 0);
-- check
CALL put(1, 1, 0);
-- check
CALL put(8, 0, 8);
-- check
CALL put(9, 9, 0);
-- check
CALL put(15, 0, 1);
-- check
CALL put(15, 0, 15);
-- check
CALL put(3000, 1024, 2049);
-- check
BEGIN;
CALL put(700, 0, 0);
DELETE FROM t WHERE id = 1;
COMMIT;
-- check
UPDATE t SET v = v + 1 WHERE id = 2;
-- check
