-- The bounds of a range may have other types than its point, and than each other.
SET domino.dialect = extended;
CREATE TABLE points (n bigint, day date, at timestamp);
CREATE TABLE ranges (n bigint, day date, at timestamp);
CREATE STREAM exact AS (SELECT p.n, r.n AS low FROM STREAMING points p JOIN STREAMING ranges r ON p.n > r.n AND p.n < r.n + 2.5);
CREATE STREAM rounded AS (SELECT p.n, r.n AS low FROM STREAMING points p JOIN STREAMING ranges r ON p.n > r.n AND p.n <= r.n + 2::float8);
CREATE STREAM week AS (SELECT p.day, r.at FROM STREAMING points p JOIN STREAMING ranges r ON p.day > r.day AND p.day <= r.at + interval '7 days');
CREATE STREAM before AS (SELECT p.at, r.day FROM STREAMING points p JOIN STREAMING ranges r ON p.at < r.day);
CREATE STREAM since AS (SELECT p.at, r.day FROM STREAMING points p JOIN STREAMING ranges r ON p.at::timestamptz > r.day);
INSERT INTO points VALUES (1, '2024-01-02', '2024-01-01 12:00'), (2, '300000-01-02', 'infinity'), (9007199254740993, 'infinity', '294000-01-01');
INSERT INTO ranges VALUES (0, '2024-01-01', '2024-01-01'), (1, '300000-01-01', 'infinity'), (9007199254740992, 'infinity', '-infinity');
-- check
UPDATE ranges SET day = day + 1, n = n + 1;
DELETE FROM points WHERE n = 1;
-- check
