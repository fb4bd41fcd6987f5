-- The clock wherever it may stand, and under each of its names.
-- clock 2030-01-30 22:10:00
SET domino.dialect = extended;
CREATE TABLE users (id int PRIMARY KEY, boss int, born date, seen timestamptz);
CREATE TABLE posts (id int PRIMARY KEY, author int, score int, at timestamptz);
INSERT INTO users SELECT n, n / 2, '2012-01-28'::date + n, '2030-01-29+00'::timestamptz + n * interval '9 hours' FROM generate_series(1, 8) n;
INSERT INTO posts SELECT n, n % 10, n % 7, '2030-01-28+00'::timestamptz + n * interval '3 hours' FROM generate_series(1, 50) n;
CREATE VIEW recent AS SELECT * FROM posts WHERE at > now() - interval '1 day';
CREATE FUNCTION is_fresh(at timestamptz, life interval DEFAULT '1 day') RETURNS boolean STABLE RETURN at + life > now();
CREATE FUNCTION since(day date DEFAULT current_date) RETURNS SETOF posts STABLE LANGUAGE sql AS 'SELECT * FROM posts WHERE at >= day';
CREATE STREAM in_view AS (SELECT author, count(*) FROM STREAMING recent GROUP BY 1);
CREATE STREAM in_function AS (SELECT u.id, p.id AS post FROM STREAMING users u JOIN since() p ON author = u.id WHERE is_fresh(seen));
CREATE STREAM in_on AS (
  SELECT u.id, count(p.id) FROM STREAMING users u LEFT JOIN STREAMING posts p ON author = u.id AND at > now() - interval '1 day' GROUP BY 1);
CREATE STREAM in_full AS (
  SELECT u.id, p.id AS post FROM STREAMING users u FULL JOIN STREAMING posts p ON author = u.id AND least(at, seen) > now());
CREATE STREAM in_having AS (SELECT author FROM STREAMING INSERT posts GROUP BY 1 HAVING max(at) < now() + interval '2 days');
CREATE STREAM in_filter AS (
  SELECT count(*) FILTER (WHERE at > now() - interval '1 day') AS day, count(*) FILTER (WHERE at > now() - interval '2 days') AS two,
    sum(CASE WHEN at > now() THEN score WHEN score <> 0 THEN 12 / score END) FROM STREAMING posts);
CREATE STREAM in_subquery AS (
  SELECT id, (SELECT max(score) FROM STREAMING posts WHERE author = u.id AND at::date = current_date) FROM STREAMING users u
  WHERE NOT EXISTS (SELECT FROM STREAMING posts WHERE author = u.id AND now() - at BETWEEN '0' AND '4 hours'));
CREATE STREAM in_recursion AS (
  WITH RECURSIVE r AS (SELECT id FROM STREAMING users WHERE id = 1
    UNION SELECT u.id FROM r JOIN STREAMING users u ON boss = r.id AND seen < now()) TABLE r);
CREATE STREAM in_with AS (
  WITH bounds AS (SELECT now() - interval '1 day' AS first, 2 AS days)
  SELECT id, row_number() OVER (ORDER BY id) FROM bounds, STREAMING posts WHERE at > first AND at < now() + days * interval '1 day');
CREATE STREAM in_key AS (SELECT u.id, p.id AS post FROM STREAMING users u JOIN STREAMING posts p ON score = current_date - seen::date);
CREATE STREAM ages AS (SELECT id, age(born), age((seen)) AS absent, extract(year FROM age(born)) >= 18 AS adult FROM STREAMING users);
CREATE STREAM calendar AS (
  SELECT day, count(id) FROM generate_series(current_date - 2, date_trunc('day', now()), '1 day') day
  LEFT JOIN STREAMING posts ON at::date = day::date GROUP BY day);
CREATE STREAM this_month AS (SELECT count(*) FROM STREAMING posts WHERE to_char(at, 'YYYY-MM') = to_char(now(), 'YYYY-MM'));
CREATE STREAM hot AS (
  SELECT id, score / (2 + abs(extract(epoch FROM now() - at)) / 3600) AS rank FROM STREAMING posts ORDER BY 2 DESC, 1 LIMIT 5);
CREATE STREAM names AS (
  SELECT count(*), now(), transaction_timestamp(), current_timestamp(2), current_date, current_time, localtime(0), localtimestamp,
    'now'::text::date AS old FROM STREAMING posts) WITH (clock = '200 ms');
-- check
-- clock 2030-01-31 00:10:00
-- await calendar
-- await ages
-- await in_recursion
-- check
UPDATE users SET seen = seen - interval '1 day' WHERE id % 2 = 0;
INSERT INTO posts VALUES (60, 1, 0, now()), (61, 2, 3, NULL);
-- clock 2030-01-31 13:10:00
-- lose-data-dir
-- check
-- clock 2030-02-01 00:10:00
-- await this_month
-- await in_having
CREATE OR REPLACE VIEW recent AS SELECT * FROM posts WHERE score > 2;
-- check
CREATE OR REPLACE VIEW recent AS SELECT * FROM posts WHERE now() - at < interval '2 days';
-- clock 2030-02-03 07:10:00
-- check
