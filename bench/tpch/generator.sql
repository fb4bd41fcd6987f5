-- CALL generate(scale factor) fills the tables, and CALL place_orders(n) adds orders. The sizes and the ranges of values
-- are those of TPC-H. The rows are not dbgen's, so no figure from them is a TPC-H result.

-- A number from 0 to choices - 1 that depends only on a row's key and a salt.
CREATE FUNCTION draw(key bigint, salt int, choices int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN (hashint8extended(key, salt) & 2147483647) % choices;

CREATE FUNCTION pick(key bigint, salt int, VARIADIC choices text[]) RETURNS text LANGUAGE sql IMMUTABLE
RETURN choices[1 + draw(key, salt, cardinality(choices))];

CREATE FUNCTION phone(key bigint, nation int) RETURNS text LANGUAGE sql STABLE
RETURN format('%s-%s-%s-%s', 10 + nation, 100 + draw(key, 1, 900), 100 + draw(key, 2, 900), 1000 + draw(key, 3, 9000));

CREATE FUNCTION price_of(part int) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN 900 + draw(part, 4, 110000) * 0.01;

-- One of a part's four suppliers.
CREATE FUNCTION supplier_of(part int, choice int, suppliers int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN 1 + (draw(part, 5, suppliers) + choice * (suppliers / 4 + 1)) % suppliers;

CREATE TABLE sizes (parts int, suppliers int, customers int, orders bigint);

CREATE PROCEDURE place_orders(count int) LANGUAGE sql AS $$
  WITH size AS (UPDATE sizes SET orders = orders + count RETURNING *),
  heads AS (
    SELECT key, DATE '1992-01-01' + draw(key, 10, 2406) AS placed, key % 1000 = 0 AS is_large, size.*
    FROM size, generate_series(orders - count + 1, orders) key),
  draws AS (
    SELECT heads.*, line, id, 1 + draw(id, 12, parts) AS part, placed + 1 + draw(id, 13, 121) AS shipped,
      placed + 2 + draw(id, 13, 121) + draw(id, 14, 30) AS received,
      CASE WHEN is_large THEN 44 + draw(id, 15, 7) ELSE 1 + draw(id, 15, 50) END AS quantity
    FROM heads, generate_series(1, CASE WHEN is_large THEN 7 ELSE 1 + draw(key, 11, 7) END) line, LATERAL (SELECT key * 8 + line) i(id)),
  lines AS (
    INSERT INTO lineitem
    SELECT key, part, supplier_of(part, draw(id, 16, 4), suppliers), line, quantity, quantity * price_of(part),
      draw(id, 17, 11) * 0.01, draw(id, 18, 9) * 0.01, CASE WHEN received > '1995-06-17' THEN 'N' ELSE pick(id, 19, 'R', 'A') END,
      CASE WHEN shipped > '1995-06-17' THEN 'O' ELSE 'F' END, shipped, placed + 30 + draw(id, 20, 61), received,
      pick(id, 21, 'DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN'),
      pick(id, 22, 'REG AIR', 'AIR', 'RAIL', 'SHIP', 'TRUCK', 'MAIL', 'FOB'), left(md5(id::text), 26)
    FROM draws RETURNING *)
  -- Every third customer orders nothing.
  INSERT INTO orders
  SELECT key, 1 + draw(key, 23, customers / 3) * 3 + draw(key, 24, 2), status, total, placed,
    pick(key, 25, '1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW'), 'Clerk#' || draw(key, 26, 1000), 0,
    md5(key::text) || CASE WHEN draw(key, 27, 100) = 0 THEN ' special late requests' ELSE '' END
  FROM heads JOIN (
    SELECT l_orderkey AS key, sum(l_extendedprice * (1 + l_tax) * (1 - l_discount)) AS total,
      CASE WHEN min(l_linestatus) = max(l_linestatus) THEN min(l_linestatus) ELSE 'P' END AS status
    FROM lines GROUP BY 1) totals USING (key)
$$;

CREATE PROCEDURE generate(scale numeric) LANGUAGE sql AS $$
  INSERT INTO sizes VALUES (200000 * scale, 10000 * scale, 150000 * scale, 0);
  INSERT INTO region SELECT n - 1, name, '' FROM unnest('{AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST}'::text[]) WITH ORDINALITY r(name, n);
  INSERT INTO nation SELECT n - 1, name, region, ''
  FROM unnest('{ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,IRAN,IRAQ,JAPAN,JORDAN,KENYA,MOROCCO,
                MOZAMBIQUE,PERU,CHINA,ROMANIA,SAUDI ARABIA,VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES}'::text[],
              '{0,1,1,1,4,0,3,3,2,2,4,4,2,4,0,0,0,1,2,3,4,2,3,3,1}'::int[]) WITH ORDINALITY n(name, region, n);

  -- A few parts get what queries 17 and 19 look for, so that those find rows at any scale.
  INSERT INTO part
  SELECT key, CASE WHEN draw(key, 30, 20) = 0 THEN 'forest' ELSE pick(key, 31, 'almond', 'coral', 'ivory', 'olive') END || ' ' ||
      CASE WHEN draw(key, 32, 20) = 0 THEN 'green' ELSE pick(key, 33, 'linen', 'plum', 'slate', 'wheat') END,
    'Manufacturer#' || left(brand, 1), 'Brand#' || brand,
    concat_ws(' ', pick(key, 34, 'STANDARD', 'SMALL', 'MEDIUM', 'LARGE', 'ECONOMY', 'PROMO'),
      pick(key, 35, 'ANODIZED', 'BURNISHED', 'PLATED', 'POLISHED', 'BRUSHED'), pick(key, 36, 'TIN', 'NICKEL', 'BRASS', 'STEEL', 'COPPER')),
    1 + draw(key, 37, CASE WHEN is_sought THEN 10 ELSE 50 END),
    CASE WHEN is_sought THEN 'MED BOX' ELSE pick(key, 38, 'SM', 'LG', 'MED', 'JUMBO', 'WRAP') || ' ' ||
      pick(key, 39, 'CASE', 'BOX', 'BAG', 'JAR', 'PKG', 'PACK', 'CAN', 'DRUM') END,
    price_of(key), left(md5(key::text), 14)
  FROM sizes, generate_series(1, parts) key, LATERAL (SELECT key <= 10) s(is_sought),
    LATERAL (SELECT CASE WHEN is_sought THEN '23' ELSE concat(1 + draw(key, 40, 5), 1 + draw(key, 41, 5)) END) b(brand);

  INSERT INTO supplier
  SELECT key, 'Supplier#' || lpad(key::text, 9, '0'), left(md5(key::text), 25), key % 25, phone(key, key % 25),
    draw(key, 50, 1099999) * 0.01 - 999.99, repeat(md5(key::text), 2) || CASE WHEN key % 97 = 0 THEN ' Customer of Complaints' ELSE '' END
  FROM sizes, generate_series(1, suppliers) key;

  INSERT INTO partsupp
  SELECT key, supplier_of(key, choice, suppliers), 1 + draw(key, 60 + choice, 9999), 1 + draw(key, 64 + choice, 99901) * 0.01,
    repeat(md5(key::text), 4)
  FROM sizes, generate_series(1, parts) key, generate_series(0, 3) choice;

  INSERT INTO customer
  SELECT key, 'Customer#' || lpad(key::text, 9, '0'), left(md5(key::text), 25), draw(key, 70, 25), phone(key, draw(key, 70, 25)),
    draw(key, 71, 1099999) * 0.01 - 999.99, pick(key, 72, 'AUTOMOBILE', 'BUILDING', 'FURNITURE', 'MACHINERY', 'HOUSEHOLD'),
    repeat(md5(key::text), 2)
  FROM sizes, generate_series(1, customers) key;

  CALL place_orders((1500000 * scale)::int);
$$;
