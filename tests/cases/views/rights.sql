-- A view's owner needs the right to its tables, unless the view is security_invoker.
CREATE ROLE views_keeper;
CREATE ROLE views_reader IN ROLE domino_admin;
CREATE SCHEMA hidden AUTHORIZATION views_keeper;
GRANT CREATE ON SCHEMA public TO views_keeper, views_reader;
SET domino.dialect = extended;
SET ROLE views_keeper;
CREATE TABLE hidden.pay (id int PRIMARY KEY, team int, amount int);
INSERT INTO hidden.pay VALUES (1, 1, 4711), (2, 0, 4712);
CREATE VIEW teams AS SELECT team, count(*) AS n FROM hidden.pay GROUP BY 1;
CREATE VIEW shares AS SELECT amount / team > 0 AS is_paid FROM hidden.pay;
CREATE VIEW invoked WITH (security_invoker) AS SELECT id FROM hidden.pay;
CREATE VIEW around AS SELECT * FROM invoked;
CREATE FUNCTION total() RETURNS bigint SECURITY DEFINER RETURN (SELECT sum(amount) FROM hidden.pay);
CREATE FUNCTION peek() RETURNS bigint RETURN (SELECT sum(amount) FROM hidden.pay);
GRANT SELECT ON shares, invoked, around TO views_reader;
SET ROLE views_reader;
-- error permission denied for view teams
CREATE STREAM s AS (SELECT * FROM STREAMING teams);
RESET ROLE;
GRANT SELECT ON teams TO views_reader;
SET ROLE views_reader;
CREATE STREAM s AS (SELECT *, total() FROM STREAMING teams);
-- error permission denied for table pay
CREATE STREAM refused AS (SELECT * FROM STREAMING invoked);
-- error permission denied for table pay
CREATE STREAM refused AS (SELECT * FROM STREAMING around);
-- error permission denied for table pay
CREATE STREAM refused AS (SELECT peek() FROM STREAMING teams);
-- error division by zero
CREATE STREAM refused AS (SELECT * FROM STREAMING shares);
RESET ROLE;
CREATE VIEW told AS SELECT id FROM domino.requests WHERE concat(message, detail) ~ '4712';
-- check told = SELECT 0 WHERE false
-- check s
REVOKE EXECUTE ON FUNCTION total FROM PUBLIC;
-- failed s permission denied for function
GRANT EXECUTE ON FUNCTION total TO PUBLIC;
ALTER STREAM s RESUME;
ALTER VIEW teams SET (security_invoker);
-- failed s permission denied for table hidden.pay
ALTER VIEW teams RESET (security_invoker);
ALTER STREAM s RESUME;
ALTER TABLE hidden.pay ENABLE ROW LEVEL SECURITY;
INSERT INTO hidden.pay VALUES (3, 1, 1);
-- check s
ALTER TABLE hidden.pay FORCE ROW LEVEL SECURITY;
-- failed s permission denied for table hidden.pay
SET ROLE views_reader;
-- error Row security hides some of its rows from role views_keeper
CREATE STREAM refused AS (SELECT * FROM STREAMING teams);
