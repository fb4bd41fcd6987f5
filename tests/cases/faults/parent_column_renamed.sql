-- A rename on the parent reaches the child that the stream reads.
CREATE TABLE p (k int, v int);
CREATE TABLE c () INHERITS (p);
CREATE STREAM s AS (SELECT k, v FROM STREAMING INSERT c);
INSERT INTO c VALUES (1,1);
ALTER TABLE p RENAME v TO w;
INSERT INTO c VALUES (2,2);
-- check s = SELECT k, w FROM c
