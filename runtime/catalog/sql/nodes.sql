-- What the streams need of other servers: foreign tables, and the shards of Citus tables.

CREATE OR REPLACE FUNCTION domino_private.citus_tables() RETURNS SETOF oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN RETURN; END IF;
  RETURN QUERY SELECT logicalrelid::oid FROM pg_catalog.pg_dist_partition;
END $$;

CREATE OR REPLACE FUNCTION domino_private.is_remote(relation regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT relkind = 'f' OR oid IN (SELECT domino_private.citus_tables()) FROM pg_class WHERE oid = relation
$$;

-- While it is on, no event trigger of ours follows DDL, and Citus sends none to other nodes. Gives what it was.
CREATE OR REPLACE FUNCTION domino_private.set_following(is_on boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  was boolean := current_setting('domino.following', true) IS NOT DISTINCT FROM 'on';
BEGIN
  IF is_on = was THEN RETURN was; END IF;
  PERFORM set_config('domino.following', CASE WHEN is_on THEN 'on' ELSE '' END, true);
  IF is_on THEN PERFORM set_config('domino.propagates', coalesce(current_setting('citus.enable_ddl_propagation', true), 'on'), true); END IF;
  PERFORM set_config('citus.enable_ddl_propagation', CASE WHEN is_on THEN 'off' ELSE current_setting('domino.propagates') END, true);
  RETURN was;
END $$;

-- As domino_private.run, for commands that must reach the shards of a Citus table.
CREATE OR REPLACE FUNCTION domino_private.run_everywhere(commands text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  was text := coalesce(current_setting('citus.enable_ddl_propagation', true), 'on');
BEGIN
  PERFORM set_config('citus.enable_ddl_propagation', 'on', true);
  PERFORM domino_private.run(commands);
  PERFORM set_config('citus.enable_ddl_propagation', was, true);
END $$;

-- Options of a foreign object, as {name: value}.
CREATE OR REPLACE FUNCTION domino_private.options_of(options text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(jsonb_object_agg(option_name, option_value), '{}') FROM pg_options_to_table(options)
$$;

-- The options of the service's user mapping. NULL if it has none that it may read.
CREATE OR REPLACE FUNCTION domino_private.mapping_for(server oid) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT domino_private.options_of(umoptions) FROM pg_user_mappings
  WHERE srvid = server AND umuser IN (0, domino_private.service_role()) ORDER BY umuser DESC LIMIT 1
$$;

-- Every server that could be a node now. A Citus node has a group, and any other a foreign server.
CREATE OR REPLACE FUNCTION domino_private.addresses()
RETURNS TABLE (server oid, citus_group integer, name text, options jsonb) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT oid, -1, srvname::text COLLATE "default", domino_private.options_of(srvoptions) || mapping
    FROM pg_foreign_server, domino_private.mapping_for(oid) mapping WHERE mapping IS NOT NULL;
  IF to_regclass('pg_catalog.pg_dist_node') IS NULL THEN RETURN; END IF;
  RETURN QUERY SELECT 0::oid, 0, 'coordinator', '{}'::jsonb
    UNION ALL SELECT 0::oid, groupid, nodename || ':' || nodeport, jsonb_build_object('host', nodename, 'port', nodeport::text)
    FROM pg_catalog.pg_dist_node n WHERE groupid <> 0 AND noderole = 'primary'
      AND (isactive AND hasmetadata OR EXISTS (SELECT FROM pg_catalog.pg_dist_placement p WHERE p.groupid = n.groupid));
END $$;

-- The leaves of the published tables, for each stream that reads a Citus table or a foreign one.
CREATE OR REPLACE FUNCTION domino_private.remote_readings()
RETURNS TABLE (stream bigint, root oid, leaf oid, retracts boolean, is_dimension boolean, server oid, is_citus boolean, reads_citus boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  SELECT * FROM (
    SELECT s.stream, s.relation, leaf, t.retracts, strpos(modes, 'd') > 0, coalesce(ftserver, 0) AS server, t.is_citus,
      bool_or(t.is_citus) OVER (PARTITION BY s.stream) AS reads_citus
    FROM domino_private.sources s JOIN domino_private.streams r ON r.id = s.stream AND NOT severed
      JOIN domino_private.tables t ON t.relation = s.relation LEFT JOIN domino_private.leaves l ON l.relation = s.relation
      LEFT JOIN pg_foreign_table ON ftrelid = leaf) readings
  WHERE server <> 0 OR reads_citus
$$;

-- Gives each node that is needed its row, and returns what catalog::Needs has.
CREATE OR REPLACE FUNCTION domino_private.needs_of_nodes() RETURNS jsonb
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  WITH reading AS MATERIALIZED (SELECT * FROM domino_private.remote_readings()),
  needed AS MATERIALIZED (
    SELECT a.server, citus_group, name, array_agg(DISTINCT stream) AS readers FROM domino_private.addresses() a
      JOIN (SELECT DISTINCT stream, server, reads_citus FROM reading) r ON CASE a.server WHEN 0 THEN reads_citus ELSE r.server = a.server END
    GROUP BY 1, 2, 3),
  added AS (
    INSERT INTO domino_private.nodes (server, citus_group, name) SELECT server, citus_group, name FROM needed
    WHERE (server, citus_group) NOT IN (SELECT server, citus_group FROM domino_private.nodes) RETURNING id, server, citus_group, name),
  renamed AS (
    UPDATE domino_private.nodes n SET name = a.name FROM needed a
    WHERE (n.server, n.citus_group) = (a.server, a.citus_group) AND n.name <> a.name)
  SELECT jsonb_build_object(
    'nodes', ARRAY(
      SELECT jsonb_build_object('id', id, 'server', server::bigint, 'group', citus_group, 'name', coalesce(a.name, n.name),
                                'isDefined', options IS NOT NULL, 'options', coalesce(options, '{}'), 'readers', coalesce(readers, '{}'))
      FROM (SELECT id, server, citus_group, name FROM domino_private.nodes UNION ALL TABLE added) n
        LEFT JOIN domino_private.addresses() a USING (server, citus_group) LEFT JOIN needed USING (server, citus_group)),
    'leaves', ARRAY(
      SELECT jsonb_build_object('oid', leaf::bigint, 'name', leaf::regclass::text, 'server', server::bigint, 'isCitus', bool_or(is_citus),
        'roots', array_agg(DISTINCT root::bigint), 'retracts', bool_or(retracts), 'isDimension', bool_or(is_dimension),
        'remoteName', coalesce((
          SELECT format('%I.%I', coalesce(o ->> 'schema_name', nspname), coalesce(o ->> 'table_name', relname))
          FROM pg_foreign_table, domino_private.options_of(ftoptions) o, pg_class c, pg_namespace n
          WHERE ftrelid = leaf AND c.oid = leaf AND n.oid = relnamespace), ''))
      FROM reading WHERE leaf IS NOT NULL GROUP BY leaf, server),
    'roots', ARRAY(
      SELECT jsonb_build_object('oid', root::bigint, 'name', root::regclass::text, 'isCitus', is_citus, 'retracts', retracts)
      FROM reading WHERE reads_citus GROUP BY root, is_citus, retracts),
    'unread', ARRAY(
      SELECT leaf::bigint FROM domino_private.leaves WHERE EXISTS (SELECT FROM reading WHERE reads_citus)
      EXCEPT SELECT leaf::bigint FROM reading WHERE reads_citus AND NOT is_citus))
$$;
