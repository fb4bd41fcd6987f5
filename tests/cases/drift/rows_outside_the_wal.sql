-- A table whose rows this database's WAL does not carry is no source. The catalog of TimescaleDB is a stand-in.
CREATE SCHEMA _timescaledb_catalog;
CREATE TABLE _timescaledb_catalog.hypertable (schema_name name, table_name name);
CREATE FUNCTION other_handler(internal) RETURNS table_am_handler LANGUAGE internal AS 'heap_tableam_handler';
CREATE ACCESS METHOD other TYPE TABLE HANDLER other_handler;
CREATE ACCESS METHOD heap_again TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE chunked (v int);
CREATE TABLE columnar (v int) USING other;
CREATE TABLE mixed (v int) PARTITION BY LIST (v);
CREATE TABLE mixed_1 PARTITION OF mixed FOR VALUES IN (1) USING other;
CREATE TABLE plain (v int) USING heap_again;
INSERT INTO _timescaledb_catalog.hypertable VALUES ('public', 'chunked'), ('elsewhere', 'plain');
-- error not in this database's WAL
CREATE STREAM s AS (SELECT v FROM STREAMING INSERT chunked);
-- error not in this database's WAL
CREATE STREAM s AS (SELECT v FROM STREAMING columnar);
-- error not in this database's WAL
CREATE STREAM s AS (SELECT v FROM STREAMING mixed);
-- error not in this database's WAL
CREATE STREAM s AS (SELECT v FROM STREAMING plain JOIN chunked USING (v));
CREATE STREAM bystander AS (SELECT v FROM STREAMING plain);

DELETE FROM _timescaledb_catalog.hypertable;
ALTER TABLE columnar SET ACCESS METHOD heap;
DROP TABLE mixed_1;
CREATE STREAM of_chunked AS (SELECT v FROM STREAMING INSERT chunked);
CREATE STREAM of_columnar AS (SELECT v FROM STREAMING columnar);
CREATE STREAM of_mixed AS (SELECT v FROM STREAMING mixed);
-- error not in this database's WAL
ALTER TABLE columnar SET ACCESS METHOD other;
-- error not in this database's WAL
CREATE TABLE mixed_1 PARTITION OF mixed FOR VALUES IN (1) USING other;
-- check
-- The extension converts a table in a function call, for which no event trigger runs.
INSERT INTO _timescaledb_catalog.hypertable VALUES ('public', 'chunked');
SET domino.following = on;
ALTER TABLE columnar SET ACCESS METHOD other;
RESET domino.following;
-- failed of_chunked not in this database's WAL
-- failed of_columnar not in this database's WAL
INSERT INTO plain VALUES (1);
-- check
