SET domino.dialect = extended;
CREATE TABLE visits (id int PRIMARY KEY, page int, at timestamptz, life interval);
CREATE TABLE pages (id int PRIMARY KEY, title text, due date);

-- The comparison goes before the join, which so keeps no old row.
CREATE STREAM recent AS (
  SELECT title, count(*) FROM STREAMING visits JOIN STREAMING pages p ON p.id = page
  WHERE at + interval '1 day' > now() GROUP BY title);
-- With a dimension it goes after, and the ledger forgets by the horizon.
CREATE STREAM titled AS (
  SELECT title, at FROM STREAMING visits JOIN pages p ON p.id = page WHERE now() - at < interval '15 minutes');
CREATE STREAM alive AS (SELECT id FROM STREAMING visits WHERE at > now() - life);
CREATE STREAM late AS (SELECT id, current_date - due AS days, now() AS refreshed FROM STREAMING pages WHERE due < current_date);
