-- The aggregates that are compiled, and those that the server computes.
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, g int, x float8, n numeric, s text, span interval, r int4range, doc jsonb);
INSERT INTO t SELECT i, i % 3, i * i / 4.0, nullif(i % 5, 0) / 2.0, 'v"' || i % 4, i * interval '25 hours', int4range(i, i + 2),
  jsonb_build_object('i', i) FROM generate_series(1, 20) i;
CREATE FUNCTION first_of(a anyelement, b anyelement) RETURNS anyelement IMMUTABLE STRICT LANGUAGE sql AS 'SELECT a';
CREATE AGGREGATE first(anyelement) (SFUNC = first_of, STYPE = anyelement);
CREATE AGGREGATE all_of(anycompatiblearray) (SFUNC = array_cat, STYPE = anycompatiblearray, INITCOND = '{}');
CREATE STREAM documents AS (SELECT g, json_agg(s ORDER BY id)::text AS a, json_agg(doc ORDER BY id)::text AS b,
  json_object_agg(s, n ORDER BY id)::text AS c, jsonb_object_agg(s, ARRAY[id] ORDER BY id) AS d,
  json_agg(t ORDER BY id)::text AS e, json_agg(ARRAY[id, g] ORDER BY id)::text AS f, jsonb_agg(DISTINCT doc) AS h,
  json_agg(json_build_object('id', id) ORDER BY id) FILTER (WHERE id > 100)::text AS i FROM STREAMING t GROUP BY g);
CREATE STREAM percentiles AS (SELECT g, percentile_cont(0.3) WITHIN GROUP (ORDER BY x DESC) AS a,
  percentile_disc(0.5) WITHIN GROUP (ORDER BY n) AS b, percentile_cont(0.75) WITHIN GROUP (ORDER BY span) AS c,
  percentile_disc(ARRAY[0, NULL, 1]) WITHIN GROUP (ORDER BY s) AS d, mode() WITHIN GROUP (ORDER BY s DESC) AS e,
  percentile_disc(g / 2.0) WITHIN GROUP (ORDER BY id) AS f, cume_dist(7) WITHIN GROUP (ORDER BY id) AS h,
  percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY x) AS i FROM STREAMING t GROUP BY g);
CREATE STREAM regressions AS (SELECT g, corr(x, n), covar_pop(x, n), covar_samp(x, n), regr_avgx(x, n), regr_avgy(x, n),
  regr_count(x, n), regr_intercept(x, n), regr_r2(x, n), regr_slope(x, n), regr_sxx(x, n), regr_sxy(x, n), regr_syy(x, n)
  FROM STREAMING t GROUP BY g);
CREATE STREAM others AS (SELECT g, bit_xor(id), range_agg(r), first(s ORDER BY id DESC), all_of(ARRAY[id] ORDER BY id),
  array_agg(ARRAY[id, g] ORDER BY id), sum(n::money), max(ARRAY[g, id]), bit_or(DISTINCT id % 4) FILTER (WHERE id > 3)
  FROM STREAMING t GROUP BY ROLLUP (g));
CREATE STREAM windows AS (SELECT id, first(s) OVER w, bit_and(id) OVER w, string_agg(s, '+') OVER w, (json_agg(id) OVER w)::text,
  regr_count(x, n) OVER w FROM STREAMING t WINDOW w AS (PARTITION BY g ORDER BY id ROWS 2 PRECEDING));
-- check
UPDATE t SET g = 1, x = -x, s = 'w' WHERE id % 4 = 0;
DELETE FROM t WHERE id BETWEEN 5 AND 9;
-- check
-- restart
DELETE FROM t WHERE id > 1;
-- check
DELETE FROM t;
-- check
CREATE FUNCTION shake(a int, b int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN random(); END';
CREATE AGGREGATE shaken(int) (SFUNC = shake, STYPE = int);
-- error shaken
CREATE STREAM refused AS (SELECT shaken(id) FROM STREAMING t);
