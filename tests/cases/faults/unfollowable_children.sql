-- A source cannot gain an inheritance child or an unlogged partition, whose rows a stream would miss.
CREATE TABLE animals (id int, legs int);
CREATE TABLE sightings (day int, n int) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF sightings FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF sightings FOR VALUES FROM (20) TO (40) PARTITION BY RANGE (day);
INSERT INTO animals VALUES (1, 4);
INSERT INTO sightings VALUES (1, 5);
CREATE STREAM walkers AS (SELECT id FROM STREAMING animals WHERE legs > 0);
CREATE STREAM per_day AS (SELECT day, sum(n) AS n FROM STREAMING sightings GROUP BY day);
-- error stream \S*walkers.*birds inherits
CREATE TABLE birds () INHERITS (animals);
CREATE TABLE birds AS SELECT 2 AS id, 2 AS legs;
-- error stream \S*walkers.*birds inherits
ALTER TABLE birds INHERIT animals;
-- error stream \S*per_day.*middle is unlogged
CREATE UNLOGGED TABLE middle PARTITION OF sightings FOR VALUES FROM (10) TO (20);
-- error stream \S*per_day.*nested is unlogged
CREATE UNLOGGED TABLE nested PARTITION OF late FOR VALUES FROM (20) TO (30);
CREATE UNLOGGED TABLE middle AS SELECT 11 AS day, 7 AS n;
-- error stream \S*per_day.*middle is unlogged
ALTER TABLE sightings ATTACH PARTITION middle FOR VALUES FROM (10) TO (20);
-- error stream \S*per_day.*early is unlogged
ALTER TABLE early SET UNLOGGED;
INSERT INTO animals VALUES (3, 6);
INSERT INTO sightings VALUES (1, 2);
-- check
-- Once logged, the partition is taken with its rows.
ALTER TABLE middle SET LOGGED;
ALTER TABLE sightings ATTACH PARTITION middle FOR VALUES FROM (10) TO (20);
-- check per_day = VALUES (1, 7), (11, 7)
DROP STREAM walkers;
ALTER TABLE birds INHERIT animals;
-- check
