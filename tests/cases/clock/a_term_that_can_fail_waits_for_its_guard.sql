-- clock 2024-11-30 12:00:00
SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, d date, at timestamptz);
INSERT INTO t VALUES (1, '2024-12-15', NULL), (2, '2025-01-15', now() - interval '2 hours'), (3, NULL, now());
CREATE STREAM this_month AS (
  SELECT id FROM STREAMING t WHERE d < CASE WHEN extract(month FROM now()) = 12 THEN make_date(extract(year FROM now())::int + 1, 1, 1)
    ELSE make_date(extract(year FROM now())::int, extract(month FROM now())::int + 1, 1) END);
CREATE STREAM open AS (SELECT id FROM STREAMING t WHERE coalesce(at, now()) > now() - interval '1 hour');
CREATE STREAM bounded AS (SELECT id FROM STREAMING t WHERE at > greatest(now() - interval '1 day', '2024-11-30 11:00'));
CREATE STREAM nearest AS (SELECT id FROM STREAMING t WHERE at > now() - interval '9 years' AND at > now() - interval '1 day');
CREATE STREAM by_month AS (SELECT id FROM STREAMING t WHERE id = 1 OR extract(month FROM now()) = 12);
-- check
-- clock 2024-12-01 12:00:00
-- check
-- clock 2025-01-01 12:00:00
-- check
