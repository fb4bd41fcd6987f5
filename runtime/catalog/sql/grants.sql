GRANT USAGE ON SCHEMA domino, domino_queries TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA domino TO domino_admin;
GRANT SELECT ON domino.mx_stream TO PUBLIC;
GRANT SELECT (name, state, version, has_history, lag_bytes, lag) ON domino.streams TO PUBLIC;
-- A request's role is its column's default, which no caller may override.
GRANT INSERT (statement, settings) ON domino.requests TO domino_admin;
GRANT USAGE ON SEQUENCE domino.requests_id_seq TO domino_admin;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA domino TO PUBLIC;
REVOKE EXECUTE ON FUNCTION domino._withdraw FROM PUBLIC;
GRANT EXECUTE ON FUNCTION domino._withdraw TO domino_admin;
