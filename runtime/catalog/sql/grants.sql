-- The installer's ALTER DEFAULT PRIVILEGES has reached all that it made, so every grant is taken back first.
-- Only one kind stays: SELECT on a view of schema domino, for a role that no default could have given it to.
DO $$
DECLARE
  ours oid[] := ARRAY['domino'::regnamespace, 'domino_private'::regnamespace, 'domino_queries'::regnamespace];
  command text;
BEGIN
  FOR command IN
    WITH objects(name, acl, owner, is_view) AS (
      SELECT format('SCHEMA %I', nspname), nspacl, nspowner, false FROM pg_namespace WHERE oid = ANY (ours)
      UNION ALL SELECT format('%s %s', CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, oid::regclass),
        relacl, relowner, relnamespace = ours[1] FROM pg_class WHERE relnamespace = ANY (ours[1:2])
      UNION ALL SELECT format('ROUTINE %s', oid::regprocedure), coalesce(proacl, acldefault('f', proowner)), proowner, false
      FROM pg_proc WHERE pronamespace = ANY (ours[1:2]) AND strpos(proname, '$') = 0)
    SELECT DISTINCT format('REVOKE %s ON %s FROM %s CASCADE', privilege_type, name,
                           CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM objects, aclexplode(acl) given
    WHERE grantee <> owner AND NOT (is_view AND privilege_type = 'SELECT' AND NOT EXISTS (
      SELECT FROM pg_default_acl, aclexplode(defaclacl) preset
      WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, ours[1]) AND preset.grantee = given.grantee))
  LOOP
    EXECUTE command;
  END LOOP;
END $$;

GRANT USAGE ON SCHEMA domino, domino_queries TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA domino TO domino_admin;
GRANT SELECT ON domino.mx_stream TO PUBLIC;
GRANT SELECT (name, state, version, has_history, lag_bytes, lag, last_commit) ON domino.streams TO PUBLIC;
-- A request's role is its column's default, which no caller may override.
GRANT INSERT (statement, settings) ON domino.requests TO domino_admin;
GRANT USAGE ON SEQUENCE domino_private.requests_id_seq TO domino_admin;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA domino TO PUBLIC;
GRANT EXECUTE ON FUNCTION domino_private.read_reports TO PUBLIC;
REVOKE EXECUTE ON FUNCTION domino._set_disconnected, domino._withdraw, domino._loosen_streams, domino._tighten_streams FROM PUBLIC;
GRANT EXECUTE ON FUNCTION domino._set_disconnected, domino._withdraw, domino._loosen_streams, domino._tighten_streams TO domino_admin;
