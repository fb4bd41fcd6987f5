-- Queries after the Nexmark benchmark's, in SQL that Flink takes too, less the word STREAMING.
-- Each table has the numbers from 1 on. Both engines make the same people, auctions and bids of them, so neither
-- reads a file. Times are in milliseconds.
CREATE VIEW person AS SELECT n AS id, 'person ' || CAST(n AS VARCHAR) AS name, 'city ' || CAST(MOD(n, 97) AS VARCHAR) AS city,
  CASE MOD(n, 6) WHEN 0 THEN 'OR' WHEN 1 THEN 'ID' WHEN 2 THEN 'CA' ELSE 'WA' END AS region, n * 5 AS made
  FROM STREAMING persons;
CREATE VIEW auction AS SELECT n AS id, 'item ' || CAST(n AS VARCHAR) AS item, n / 3 + MOD(n * 31, 20) AS seller,
  10 + MOD(n * 7, 5) AS category, n * 5 / 3 AS made, n * 5 / 3 + 200 + MOD(n * 13, 200) AS expires
  FROM STREAMING auctions;
CREATE VIEW bid AS SELECT n AS id, n * 3 / 46 + MOD(n * 7919, 101) AS auction, n / 46 + MOD(n * 104729, 1009) AS bidder,
  100 + MOD(n * 15485863, 999983) AS price,
  CASE MOD(n, 4) WHEN 0 THEN 'web' WHEN 1 THEN 'app' WHEN 2 THEN 'mail' ELSE 'phone' END AS channel, n * 5 / 46 AS made
  FROM STREAMING bids;

CREATE STREAM pass_through AS (SELECT auction, bidder, price, channel, made FROM bid);
CREATE STREAM currency_conversion AS (SELECT auction, bidder, 0.908 * price AS euros, made FROM bid);
CREATE STREAM selection AS (SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0);
CREATE STREAM local_item_suggestion AS (SELECT p.name, p.city, p.region, a.id FROM auction a JOIN person p ON a.seller = p.id
  WHERE a.category = 10 AND p.region IN ('OR', 'ID', 'CA'));
CREATE STREAM average_price_by_category AS (SELECT category, avg(top) AS average FROM (
  SELECT a.category, max(b.price) AS top FROM auction a JOIN bid b ON b.auction = a.id
  WHERE b.made BETWEEN a.made AND a.expires GROUP BY a.id, a.category) sold GROUP BY category);
CREATE STREAM hot_items AS (SELECT c.auction, c.offers FROM (SELECT auction, made / 10000 AS span, count(*) AS offers FROM bid GROUP BY auction, made / 10000) c
  JOIN (SELECT span, max(offers) AS most FROM (SELECT made / 10000 AS span, count(*) AS offers FROM bid GROUP BY auction, made / 10000) d GROUP BY span) m
  ON c.span = m.span AND c.offers = m.most);
CREATE STREAM highest_bid AS (SELECT b.auction, b.price, b.bidder FROM bid b
  JOIN (SELECT made / 10000 AS span, max(price) AS top FROM bid GROUP BY made / 10000) m ON b.made / 10000 = m.span AND b.price = m.top);
CREATE STREAM new_users AS (SELECT p.id, p.name FROM person p
  JOIN (SELECT seller, made / 10000 AS span FROM auction GROUP BY seller, made / 10000) a ON p.id = a.seller AND p.made / 10000 = a.span);
CREATE STREAM winning_bids AS (SELECT id, item, bidder, price FROM (
  SELECT a.id, a.item, b.bidder, b.price, row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.id) AS place
  FROM auction a JOIN bid b ON b.auction = a.id WHERE b.made BETWEEN a.made AND a.expires) ranked WHERE place <= 1);
CREATE STREAM bidding_statistics AS (SELECT made / 86400000 AS days, count(*) AS offers, count(*) FILTER (WHERE price < 10000) AS cheap,
  count(DISTINCT bidder) AS bidders, count(DISTINCT bidder) FILTER (WHERE price < 10000) AS cheap_bidders,
  count(DISTINCT auction) AS lots, count(DISTINCT auction) FILTER (WHERE price < 10000) AS cheap_lots FROM bid GROUP BY made / 86400000);
CREATE STREAM channel_statistics AS (SELECT channel, made / 86400000 AS days, max(made) AS latest, count(*) AS offers,
  count(DISTINCT bidder) AS bidders, count(DISTINCT auction) AS lots FROM bid GROUP BY channel, made / 86400000);
CREATE STREAM auction_statistics AS (SELECT auction, made / 86400000 AS days, count(*) AS offers, count(*) FILTER (WHERE price < 10000) AS cheap,
  min(price) AS lowest, max(price) AS highest, avg(price) AS average, sum(price) AS total FROM bid GROUP BY auction, made / 86400000);
CREATE STREAM last_bid AS (SELECT auction, bidder, price, channel FROM (
  SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY id DESC) AS place FROM bid) ranked WHERE place <= 1);
CREATE STREAM top_ten_prices AS (SELECT auction, bidder, price FROM (
  SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, id) AS place FROM bid) ranked WHERE place <= 10);
CREATE STREAM bids_with_auctions AS (SELECT b.auction, b.bidder, b.price, b.channel, a.item, a.seller, a.expires
  FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10);
