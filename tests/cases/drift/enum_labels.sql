-- A label counts though no column has its type, and a new one can turn a skipped row good.
CREATE TYPE size AS ENUM ('s', 'l');
CREATE TYPE spare AS ENUM ('a');
CREATE TABLE shirts (id int PRIMARY KEY, shelf int, label text);
INSERT INTO shirts VALUES (1, 1, 's'), (2, 1, 'm'), (3, 1, 'l'), (4, 1, 'xl'), (5, 1, 'xl');
CREATE STREAM larger AS (
  SELECT shelf, count(*) AS n, sum(id) AS ids FROM STREAMING shirts WHERE label::size > 's' GROUP BY shelf
) WITH (on_error = skip);
-- check larger = VALUES (1, 1, 3)
ALTER TYPE size ADD VALUE 'm' BEFORE 'l';
-- check larger = VALUES (1, 2, 5)
SET domino.following = on;
ALTER TYPE size ADD VALUE 'xl';
RESET domino.following;
DELETE FROM shirts WHERE id = 4;
-- check
ALTER TYPE size RENAME VALUE 'xl' TO 'huge';
-- check larger = VALUES (1, 2, 5)
UPDATE shirts SET label = 'huge' WHERE id = 5;
-- check
-- check domino.stream_errors = SELECT * FROM domino.stream_errors WHERE false

CREATE STREAM arrived AS (SELECT id FROM STREAMING shirts WHERE label::size > 's' WITH NO DATA) WITH (on_error = skip);
-- error would break stream.*arrived
ALTER TYPE size RENAME VALUE 'm' TO 'medium';
ALTER TYPE size ADD VALUE 'giant';
INSERT INTO shirts VALUES (6, 2, 'giant'), (7, 2, 'vast');
-- check arrived = VALUES (6)
-- error would break stream.*arrived
ALTER TYPE size ADD VALUE 'vast';
ALTER TYPE spare ADD VALUE 'vast';
DELETE FROM shirts WHERE id = 7;
CALL domino.sync();
ALTER TYPE size ADD VALUE 'vast';
INSERT INTO shirts VALUES (8, 2, 'vast'), (9, 2, 'tent');
-- check arrived = VALUES (6), (8)
SET domino.following = on;
ALTER TYPE size ADD VALUE 'tent';
RESET domino.following;
-- failed arrived history
-- check larger
