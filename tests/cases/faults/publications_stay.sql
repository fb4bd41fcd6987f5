CREATE TABLE t (k int);
CREATE STREAM s AS (SELECT k FROM STREAMING t);
-- error Domino needs
ALTER PUBLICATION domino_inserts RENAME TO other;
-- error Domino needs
ALTER PUBLICATION domino_inserts DROP TABLE domino_private.events;
INSERT INTO t VALUES (1);
-- check
