-- A dimension that is joined without an equality has all its rows under one empty key.
CREATE TABLE facts (id int PRIMARY KEY);
CREATE TABLE dimension AS SELECT generate_series(1, 2000) AS id;
CREATE STREAM s AS (SELECT facts.id, dimension.id AS other FROM STREAMING facts LEFT JOIN dimension ON true);
-- stop
-- start
INSERT INTO dimension SELECT generate_series(2001, 4000);
-- check
DELETE FROM dimension;
-- check
INSERT INTO facts VALUES (1);
-- check
