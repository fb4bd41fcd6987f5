CREATE TABLE orders (id bigint PRIMARY KEY, customer int, product int, placed timestamptz, amount numeric(10,2), note text);
CREATE TABLE documents (body json);
CREATE STREAM s AS (SELECT id FORM STREAMING orders);
CREATE STREAM s AS (SELECT id FROM STREAMING orders;
CREATE STREAM s AS (SELECT id FROM STREAMING ordres);
CREATE STREAM s AS (
  SELECT 'größe', amuont
  FROM STREAMING orders);
CREATE STREAM s AS (SELECT uper(note) FROM STREAMING orders);
CREATE STREAM s AS (SELECT note + 1 FROM STREAMING orders);
CREATE STREAM s AS (SELECT id FROM STREAMING orders WHERE customer = 'many');
CREATE STREAM s AS (SELECT note, count(*) FROM STREAMING orders GROUP BY customer);
CREATE STREAM s AS (SELECT id FROM STREAMING orders WHERE placed > now());
CREATE STREAM s AS (SELECT id, random() FROM STREAMING orders);
CREATE STREAM s AS (SELECT body, count(*) FROM STREAMING documents GROUP BY body);
CREATE STREAM s AS (SELECT id FROM STREAMING orders) PRIMARY KEY (ident);
CREATE STREAM s AS (SELECT id FROM STREAMING orders) WITH (on_error = ignore);
SET domino.dialect = extended;
CREATE STREAM s AS (WITH RECURSIVE r AS (SELECT id FROM STREAMING orders UNION SELECT max(id) FROM r) SELECT * FROM r);
CREATE STREAM s AS (SELECT 'open FROM STREAMING orders);
