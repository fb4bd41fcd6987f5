SET domino.dialect = extended;
CREATE TABLE t (id int PRIMARY KEY, a int, b int, price numeric(8, 2));
CREATE TABLE bits (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 1, 100, 1.25);
INSERT INTO bits VALUES (1, -1);
CREATE STREAM plain AS (SELECT id, a FROM STREAMING t);
CREATE STREAM kept AS (SELECT id, sum(price) FROM STREAMING t GROUP BY id) WITH (on_purge = keep);
CREATE STREAM hex AS (SELECT to_hex(n), count(*) FROM STREAMING INSERT bits GROUP BY 1);
-- error cannot rename column a, which stream public.plain uses
CALL domino.alter_source('ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a');
-- error cannot rename public.t
CALL domino.alter_source('ALTER TABLE t ALTER a TYPE bigint; ALTER TABLE t RENAME TO u');
-- error break stream public.kept.*second change
CALL domino.alter_source('ALTER TABLE t ALTER price TYPE numeric(8, 0); ALTER TABLE public.t ALTER price TYPE numeric(12, 2)');
-- error column price of public.t would not keep
CALL domino.alter_source('ALTER TABLE t DROP price');
-- error break stream public.hex.*cannot be widened
CALL domino.alter_source('ALTER TABLE bits ALTER n TYPE bigint');
-- A REFRESH that comes before the state has followed loses nothing.
BEGIN;
SELECT domino.purge();
DELETE FROM t;
COMMIT;
CALL domino.alter_source('ALTER TABLE t ALTER id TYPE bigint');
REFRESH STREAM kept;
-- check kept = VALUES (1, 1.25)
-- check plain
