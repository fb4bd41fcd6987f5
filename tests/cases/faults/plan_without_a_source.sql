-- A query whose only STREAMING table is folded away still opens after a restart.
SET domino.dialect = extended;
CREATE TABLE unread (v int);
CREATE STREAM constant AS (SELECT CASE WHEN false THEN (SELECT count(*) FROM STREAMING unread) END AS n);
INSERT INTO unread VALUES (1);
-- check
-- stop
-- start
INSERT INTO unread VALUES (2);
CALL domino.sync('constant');
-- restart
CALL domino.sync('constant');
REFRESH STREAM constant;
-- check
