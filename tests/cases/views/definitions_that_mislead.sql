-- The text of these definitions, read by itself, means something else than they do.
SET domino.dialect = extended;
CREATE TABLE orders (id int PRIMARY KEY, buyer int);
INSERT INTO orders VALUES (1, 1), (2, 1), (3, 2);
CREATE FUNCTION orders(buyer int) RETURNS bigint RETURN (SELECT count(*) FROM orders WHERE orders.buyer = $1);
-- error give the table an alias
CREATE STREAM refused AS (SELECT orders(id) FROM STREAMING orders);
CREATE OR REPLACE FUNCTION orders(buyer int) RETURNS bigint RETURN (SELECT count(*) FROM orders o WHERE o.buyer = $1);
CREATE STREAM aliased AS (SELECT orders(id) FROM STREAMING orders);
CREATE FUNCTION second(OUT result int, a int, b int) RETURN $2;
-- error OUT parameters last
CREATE STREAM refused AS (SELECT second(id, 100) FROM STREAMING orders);
CREATE VIEW merged AS SELECT to_jsonb(j) FROM orders JOIN orders b USING (id) AS j;
-- error USING alias
CREATE STREAM refused AS (SELECT * FROM STREAMING merged);
-- error fields differ
CREATE STREAM refused AS (SELECT to_jsonb(r) FROM (SELECT a AS r FROM (SELECT id FROM STREAMING orders) a
  UNION ALL SELECT b FROM (SELECT buyer FROM STREAMING orders) b) both_kinds);

CREATE SCHEMA other;
CREATE FUNCTION public.base() RETURNS int IMMUTABLE RETURN 1;
CREATE FUNCTION other.base() RETURNS int IMMUTABLE RETURN 2;
CREATE FUNCTION plus_base(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + base(); END';
CREATE FUNCTION elsewhere(int) RETURNS int SET search_path = other, public LANGUAGE sql AS 'SELECT plus_base($1)';
-- error search_path
CREATE STREAM refused AS (SELECT elsewhere(id) FROM STREAMING orders);
ALTER FUNCTION elsewhere IMMUTABLE;
CREATE STREAM on_the_server AS (SELECT elsewhere(id) FROM STREAMING orders);
CREATE FUNCTION qualified() RETURNS int SET search_path = '' LANGUAGE sql AS 'SELECT max(id) FROM public.orders';
CREATE STREAM without_path AS (SELECT qualified() FROM STREAMING orders);

CREATE ROLE misleading_definer;
CREATE SCHEMA misleading_definer AUTHORIZATION misleading_definer;
CREATE TABLE misleading_definer.orders AS SELECT 7 AS id;
GRANT SELECT ON misleading_definer.orders TO misleading_definer;
CREATE FUNCTION newest() RETURNS int SECURITY DEFINER LANGUAGE sql AS 'SELECT max(id) FROM orders';
ALTER FUNCTION newest OWNER TO misleading_definer;
-- error user stands for
CREATE STREAM refused AS (SELECT newest() FROM STREAMING orders);
ALTER FUNCTION newest SET search_path = "$user", public;
CREATE STREAM as_definer AS (SELECT newest() FROM STREAMING orders);
DELETE FROM orders WHERE id = 1;
-- check
-- The server qualifies the function's name, which makes the parser look far ahead.
CREATE VIEW qualified_call AS SELECT plus_base(v) FROM orders JOIN (VALUES (1), (2)) x(v) ON v = buyer;
CREATE STREAM far_ahead AS (SELECT * FROM STREAMING qualified_call);
-- check far_ahead
