-- The sources in the release's archive, and the procedure that changes them.

CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE TYPE place AS (x int, label text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE FUNCTION fee(amount numeric) RETURNS numeric IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN amount * 0.03; END';
CREATE FUNCTION shout(word text) RETURNS text IMMUTABLE LANGUAGE sql RETURN upper(word) || '!';

-- A product's name, and a row's `round`, tell in which round they were last written.
CREATE TABLE products (id int PRIMARY KEY, name text);
INSERT INTO products SELECT generate_series(0, 6);
CREATE TABLE orders (
  id int PRIMARY KEY, product int, amount numeric, twice numeric GENERATED ALWAYS AS (amount * 2) STORED, note text,
  at timestamptz, mood mood, place place, quantity positive, round int);
CREATE TABLE payments (id int PRIMARY KEY, order_id int, paid bigint);
CREATE TABLE clicks (product int, round int);
CREATE TABLE readings (id int PRIMARY KEY, value float8, round int) PARTITION BY RANGE (id);
CREATE TABLE readings_early PARTITION OF readings FOR VALUES FROM (MINVALUE) TO (150);
CREATE TABLE readings_late PARTITION OF readings DEFAULT;
CREATE TABLE ratios (id int PRIMARY KEY, divisor int);
CREATE TABLE shares (id int PRIMARY KEY, divisor int);

-- Every version of every order, from which PostgreSQL computes the streams that have history.
CREATE TABLE journal (operation text, id int, product int, amount numeric, round int);
CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO journal VALUES (TG_OP, NEW.id, NEW.product, NEW.amount, NEW.round);
  RETURN NULL;
END $$;
CREATE TRIGGER record AFTER INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION record();

-- One round inserts rows, and updates and deletes some of each earlier round.
CREATE PROCEDURE change(r int) LANGUAGE plpgsql AS $$
DECLARE
  ids int[] := ARRAY(SELECT generate_series(r * 100 + 1, r * 100 + 60));
  any_mood orders.mood%TYPE;
BEGIN
  UPDATE products SET name = id || ' in ' || r;
  COMMIT;
  UPDATE orders SET amount = amount + 1.5, product = (product + 1) % 7, note = reverse(note), at = at + '7 hours',
    mood = 'glad', round = r WHERE id % 5 = r % 5;
  DELETE FROM orders WHERE id % 11 = r;
  INSERT INTO orders (id, product, amount, note, at, mood, place, quantity, round)
    SELECT n, n % 7, nullif(n * 37 % 101, 5) / 4.0, left(md5(n::text), 6),
      '2024-03-28 00:00+00'::timestamptz + n % 100 * interval '97 minutes', (enum_range(any_mood))[n % 3 + 1],
      ROW(n % 4, 'p' || n % 3)::place, n % 9 + 1, r
    FROM unnest(ids) n;
  COMMIT;
  UPDATE payments SET paid = paid + 1 WHERE id % 4 = r % 4;
  DELETE FROM payments WHERE id % 13 = r;
  INSERT INTO payments SELECT n, n / 2 * 2, n % 17 FROM unnest(ids) n;
  -- These take some of several equal rows.
  UPDATE clicks SET round = r WHERE ctid IN (SELECT min(ctid) FROM clicks WHERE product < 3 GROUP BY product, round);
  DELETE FROM clicks WHERE ctid IN (SELECT min(ctid) FROM clicks WHERE product > 1 GROUP BY product, round);
  INSERT INTO clicks SELECT n % 7, r FROM unnest(ids) n;
  UPDATE readings SET id = id + 10000, value = value / 3, round = r WHERE id % 7 = r % 7;
  DELETE FROM readings WHERE id % 9 = r;
  INSERT INTO readings SELECT n, n / 7.0, r FROM unnest(ids) n;
  INSERT INTO ratios VALUES (r, r + 1);
  INSERT INTO shares VALUES (r, r + 1);
END $$;
