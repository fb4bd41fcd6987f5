-- The streams in the release's archive, and what happens to them in the rounds 0 and 1.
-- For each, the view of its name in schema `expected` has the rows that it must hold.

CALL change(0);
INSERT INTO ratios VALUES (-1, 0);

SET domino.dialect = extended;
SET TimeZone = 'Europe/Berlin';
CREATE SCHEMA expected;
-- Without `expected`, that is the query without STREAMING.
CREATE TEMPORARY TABLE wanted (n serial, name text, query text, clauses text, expected text);
INSERT INTO wanted (name, query, clauses, expected) VALUES
  -- Ledgers
  ('named', 'SELECT o.id, o.round, p.name FROM STREAMING orders o JOIN products p ON p.id = o.product', '',
   $$SELECT id, round, product || ' in ' || round FROM orders$$),
  ('named_totals',
   'SELECT p.name, sum(amount), max(o.round) FROM STREAMING orders o JOIN products p ON p.id = o.product GROUP BY 1', '',
   $$SELECT product || ' in ' || round, sum(amount), max(round) FROM orders GROUP BY 1$$),
  ('late', 'SELECT id, amount FROM STREAMING orders WITH NO DATA', '', 'SELECT id, amount FROM orders WHERE round > 0'),
  ('updated', 'SELECT id, amount FROM STREAMING UPDATE orders WITH NO DATA', '',
   $$SELECT DISTINCT ON (id) id, amount FROM journal WHERE operation = 'UPDATE' ORDER BY id, round DESC$$),
  ('surviving', 'SELECT id, amount FROM STREAMING DELETE orders', '',
   'SELECT id, amount FROM journal WHERE round = 0 AND id IN (SELECT id FROM orders)'),
  ('keyless', 'SELECT c.round, p.name FROM STREAMING clicks c JOIN products p ON p.id = c.product', '',
   $$SELECT round, product || ' in ' || round FROM clicks$$),
  ('late_readings', 'SELECT id, value FROM STREAMING readings WITH NO DATA', '',
   'SELECT id, value FROM readings WHERE round > 0'),
  -- Insert-only
  ('taken', 'SELECT product, count(*), sum(amount), avg(amount), max(amount) FROM STREAMING INSERT orders GROUP BY 1', '',
   $$SELECT product, count(*), sum(amount), avg(amount), max(amount) FROM journal WHERE operation = 'INSERT' GROUP BY 1$$),
  ('taken_names', 'SELECT o.id, p.name FROM STREAMING INSERT orders o JOIN products p ON p.id = o.product', '',
   $$SELECT id, product || ' in ' || round FROM journal WHERE operation = 'INSERT'$$),
  -- Operators
  ('filtered', 'SELECT id, product, amount, twice FROM STREAMING orders WHERE amount > 3', 'PRIMARY KEY (id)', NULL),
  ('laned', 'SELECT product, count(*), sum(amount), min(amount) FROM STREAMING orders GROUP BY 1',
   'DISTRIBUTED BY (product)', NULL),
  ('joined', 'SELECT o.id, amount, paid FROM STREAMING orders o JOIN STREAMING payments p ON p.order_id = o.id',
   'DISTRIBUTED BY (id)', NULL),
  ('unpaid', 'SELECT o.id, paid FROM STREAMING orders o LEFT JOIN STREAMING payments p ON p.order_id = o.id', '', NULL),
  ('notes', $$SELECT product, min(note), max(note COLLATE "C"), count(DISTINCT quantity),
              string_agg(note, ',' ORDER BY id) FROM STREAMING orders GROUP BY 1$$, '', NULL),
  ('top', 'SELECT id, amount FROM STREAMING orders ORDER BY amount DESC NULLS LAST, id LIMIT 10', '', NULL),
  ('ranked', 'SELECT id, rank() OVER (PARTITION BY product ORDER BY amount) FROM STREAMING orders', '', NULL),
  ('above', 'SELECT product, sum(twice) FROM STREAMING filtered GROUP BY 1', '',
   'SELECT product, sum(twice) FROM orders WHERE amount > 3 GROUP BY 1'),
  -- Functions, types and settings
  ('fees', $$SELECT product, sum(fee(amount)), min(shout(note)), max(regexp_replace(note, '\d', '#'))
             FROM STREAMING orders GROUP BY 1$$, '', NULL),
  ('late_fees', $$SELECT id, fee(amount), mood FROM STREAMING orders WHERE mood <> 'sad' WITH NO DATA$$, '',
   $$SELECT id, fee(amount), mood FROM orders WHERE mood <> 'sad' AND round > 0$$),
  ('typed', 'SELECT id, mood, place, (place).label, quantity FROM STREAMING orders', '', NULL),
  ('moods', 'SELECT mood, sum(quantity) FROM STREAMING orders GROUP BY 1', '', NULL),
  ('days', $$SELECT date_trunc('day', at) AS day, count(*) FROM STREAMING orders GROUP BY 1$$, '',
   $$SELECT date_trunc('day', at, 'Europe/Berlin'), count(*) FROM orders GROUP BY 1$$),
  ('late_days', 'SELECT at::date AS day, count(*) FROM STREAMING orders GROUP BY 1 WITH NO DATA', '',
   $$SELECT (at AT TIME ZONE 'Europe/Berlin')::date, count(*) FROM orders WHERE round > 0 GROUP BY 1$$),
  -- Partitions
  ('measured', 'SELECT id % 4 AS sensor, sum(value), stddev(value) FROM STREAMING readings GROUP BY 1', '', NULL),
  ('parted', 'SELECT id, amount FROM STREAMING orders', 'WITH (paused = true) PARTITION BY RANGE (id)', NULL),
  -- States
  ('skipping', 'SELECT id, 100 / divisor AS part FROM STREAMING ratios', 'WITH (on_error = skip)',
   'SELECT id, 100 / divisor FROM ratios WHERE divisor <> 0'),
  ('paused', 'SELECT product, max(amount) FROM STREAMING orders GROUP BY 1', '', NULL),
  ('paused_named', 'SELECT o.id, o.round, p.name FROM STREAMING orders o JOIN products p ON p.id = o.product', '',
   $$SELECT id, round, product || ' in ' || round FROM orders$$),
  ('failed', 'SELECT id % 2 AS odd, sum(100 / divisor) FROM STREAMING shares GROUP BY 1', '', NULL),
  ('failed_late', 'SELECT id, 100 / divisor AS part FROM STREAMING shares WITH NO DATA', '',
   'SELECT id, 100 / divisor FROM shares WHERE id <> 0'),
  ('unstarted', 'SELECT id, paid FROM STREAMING payments', 'WITH (paused = true)', NULL),
  ('first_version', 'SELECT product, count(*), min(amount) FROM STREAMING orders GROUP BY 1', '', NULL),
  ('first_version_named', 'SELECT o.id, o.round, p.name FROM STREAMING orders o JOIN products p ON p.id = o.product', '',
   $$SELECT id, round, product || ' in ' || round FROM orders$$);

SELECT format('SET domino.default_version = %s', CASE WHEN name LIKE 'first_version%' THEN 1 ELSE 2 END),
  format('CALL domino.execute(%L)', format('CREATE STREAM %I AS (%s) %s', name, query, clauses)),
  format('CREATE VIEW expected.%I AS %s', name, coalesce(expected, replace(query, 'STREAMING ', '')))
FROM wanted ORDER BY n \gexec

CREATE TABLE parted_early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (150);
CREATE TABLE parted_late PARTITION OF parted DEFAULT;
CALL domino.execute('ALTER STREAM parted RESUME');

CALL change(1);
CALL domino.sync();
ALTER FUNCTION fee RENAME TO charge;
ALTER TYPE mood RENAME TO temper;
CALL domino.execute('ALTER STREAM paused PAUSE');
CALL domino.execute('ALTER STREAM paused_named PAUSE');
INSERT INTO shares VALUES (-1, 0);
CALL domino.sync();
