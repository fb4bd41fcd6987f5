-- A row keeps the dimension's rows that it met when it was committed, and the clock goes on over them.
-- clock 2030-06-01 12:00:30
SET domino.dialect = extended;
CREATE TABLE offers (id int PRIMARY KEY, shop int, label text, ends timestamptz);
CREATE TABLE sales (id int PRIMARY KEY, shop int, at timestamptz);
INSERT INTO offers SELECT n, n % 3, 'first', '2030-06-01 11:00+00'::timestamptz + n * interval '1 hour' FROM generate_series(1, 6) n;
INSERT INTO sales SELECT n, n % 4, '2030-06-01 09:00+00'::timestamptz + n * interval '30 min' FROM generate_series(1, 16) n;
CREATE TABLE then_offers AS TABLE offers;
CREATE VIEW open_offers AS SELECT * FROM offers WHERE ends > now();
CREATE STREAM windowed AS (
  SELECT s.id, label FROM STREAMING sales s JOIN offers o USING (shop) WHERE at BETWEEN now() - interval '1 hour' AND now());
CREATE STREAM joined AS (SELECT s.id, label FROM STREAMING sales s JOIN open_offers USING (shop));
CREATE STREAM padded AS (SELECT s.id, label, ends::date - current_date AS days FROM STREAMING sales s LEFT JOIN offers o ON o.shop = s.shop AND ends > now());
CREATE STREAM counted AS (SELECT id, (SELECT count(*) FROM open_offers WHERE shop = s.shop) FROM STREAMING sales s);
CREATE STREAM logged AS (SELECT s.id, label FROM STREAMING INSERT sales s JOIN offers o USING (shop) WHERE at > now() - interval '1 hour');
-- check
UPDATE offers SET label = 'second', ends = ends + interval '1 day';
-- clock 2030-06-01 14:10:00
-- restart
-- check windowed = SELECT s.id, label FROM sales s JOIN then_offers USING (shop) WHERE at BETWEEN now() - interval '1 hour' AND now()
-- check joined = SELECT s.id, label FROM sales s JOIN then_offers USING (shop) WHERE ends > now()
-- check padded = SELECT s.id, label, ends::date - current_date FROM sales s LEFT JOIN then_offers o ON o.shop = s.shop AND ends > now()
-- check counted = SELECT id, (SELECT count(*) FROM then_offers WHERE shop = s.shop AND ends > now()) FROM sales s
-- check logged = SELECT s.id, label FROM sales s JOIN then_offers USING (shop) WHERE at > now() - interval '1 hour'
-- Each row meets the dimension afresh, also those that the ledger has forgotten.
UPDATE sales SET at = at + interval '3 hours';
-- check windowed
-- check joined
-- check padded
-- check counted
-- clock 2030-06-01 16:40:00
DELETE FROM sales WHERE id % 3 = 0;
-- await windowed
-- error without STREAMING cannot be grouped.*write STREAMING
CREATE STREAM refused AS (SELECT id, n FROM STREAMING sales JOIN (SELECT shop, count(*) AS n FROM open_offers GROUP BY 1) o USING (shop));
