-- The guard of stream tables.

CREATE OR REPLACE FUNCTION domino_private.may_modify() RETURNS boolean
LANGUAGE sql STABLE RETURN coalesce(nullif(current_setting('domino.internal_modify', true), '')::boolean, false);

CREATE OR REPLACE FUNCTION domino_private.guard() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF domino_private.may_modify() THEN
    IF TG_LEVEL = 'STATEMENT' AND current_setting('domino.following', true) IS DISTINCT FROM 'on' THEN
      RAISE WARNING USING MESSAGE = format('this edit makes stream table %s differ from its query, and may be overwritten', TG_RELID::regclass),
        DETAIL = 'The stream overwrites a row when its sources change it, and all rows at a rebuild. If it misses a row, it is rebuilt, or fails if it has history.',
        HINT = 'Write to the tables that the stream reads, or make it a plain table with DROP STREAM ... KEEP TABLE.';
    END IF;
    RETURN NULL;
  END IF;
  IF TG_OP = 'TRUNCATE' OR current_setting('domino.recomputing', true) = 'on' THEN
    IF domino._is_unserved() THEN
      PERFORM domino_private.give_up_rows(TG_RELID);
      RETURN NULL;
    END IF;
  END IF;
  RAISE insufficient_privilege USING
    MESSAGE = format('cannot change stream table %s unless domino.internal_modify is on', TG_RELID::regclass),
    HINT = 'Write to the tables that the stream reads, or SET domino.internal_modify = on.';
END $$;

-- A stream table and its partitions at every level.
CREATE OR REPLACE FUNCTION domino_private.tree_of(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH RECURSIVE tree(id) AS (
    SELECT root::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.id)
  SELECT oid::regclass FROM tree JOIN pg_class ON oid = tree.id WHERE relkind IN ('r', 'p')
$$;

CREATE OR REPLACE FUNCTION domino_private.unguard(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  SET LOCAL citus.enable_unsafe_triggers = on;
  PERFORM domino_private.run_everywhere(ARRAY(
    SELECT format('DROP TRIGGER %s ON %s', tgname, target) FROM pg_trigger
    WHERE tgrelid = target AND tgname IN ('domino_guard', 'domino_guard_truncate')));
  IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = target AND tgname = 'domino_guard_rows' AND tgparentid = 0) THEN
    EXECUTE format('DROP TRIGGER domino_guard_rows ON %s', target);
  END IF;
END $$;

-- Puts the guard in place and on, and gives whether it was not. A statement trigger costs the sink nothing per
-- row, but partitions do not inherit it.
CREATE OR REPLACE FUNCTION domino_private.guard_table(part regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF domino_private.is_citus(part) THEN RETURN domino_private.guard_shards(part); END IF;
  IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = part AND tgname = 'domino_guard' AND tgenabled = 'A'
               AND tgfoid = 'domino_private.guard'::regproc) THEN
    RETURN false;
  END IF;
  -- ALWAYS, or session_replication_role = replica would skip it.
  EXECUTE format('CREATE OR REPLACE TRIGGER domino_guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %1$s '
                 'WHEN (current_setting(''domino.internal_modify'', true) IS DISTINCT FROM ''on'' '
                 'OR current_setting(''domino.following'', true) IS DISTINCT FROM ''on'') '
                 'EXECUTE FUNCTION domino_private.guard(); ALTER TABLE ONLY %1$s ENABLE ALWAYS TRIGGER domino_guard', part);
  -- Under an application's FOR ALL TABLES publication, our own deletes need an identity.
  IF domino_private.key_of(part) IS NULL AND (SELECT relreplident <> 'f' FROM pg_class WHERE oid = part) THEN
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', part);
  END IF;
  RETURN true;
END $$;

-- A statement on a parent fires only the row triggers of its children. As guard_table, for a stream table that has one.
CREATE OR REPLACE FUNCTION domino_private.guard_child(child regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = child)
     OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = child AND tgname = 'domino_guard_rows' AND tgenabled = 'A') THEN
    RETURN false;
  END IF;
  EXECUTE format('CREATE OR REPLACE TRIGGER domino_guard_rows AFTER INSERT OR UPDATE OR DELETE ON %1$s FOR EACH ROW '
                 'WHEN (current_setting(''domino.internal_modify'', true) IS DISTINCT FROM ''on'') '
                 'EXECUTE FUNCTION domino_private.guard(); ALTER TABLE %1$s ENABLE ALWAYS TRIGGER domino_guard_rows', child);
  RETURN true;
END $$;

-- The sink reaches its table through two views, which have rows only for the table's owner. Where row security is forced
-- on that owner, they use the service's rights instead of the caller's. Gives false if those will not do either.
CREATE OR REPLACE FUNCTION domino_private.open_sink(target bigint, root regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  is_forced boolean := EXISTS (SELECT FROM pg_class c JOIN pg_roles r ON r.oid = relowner WHERE c.oid = root
                                 AND relrowsecurity AND relforcerowsecurity AND NOT (rolsuper OR rolbypassrls));
BEGIN
  IF is_forced AND (domino_private.is_citus(root) OR NOT (
      SELECT rolsuper OR rolbypassrls FROM pg_roles JOIN pg_namespace ON nspowner = pg_roles.oid WHERE nspname = 'domino_private')) THEN
    RETURN false;
  END IF;
  PERFORM domino_private.run(ARRAY(
    SELECT format('ALTER VIEW %s SET (security_invoker = %s%s)', oid::regclass, (NOT is_forced)::text,
                  CASE WHEN is_forced AND relnatts > 0 AND relname ~ 'table$' THEN ', check_option = local' END)
    FROM pg_class WHERE relnamespace = 'domino_queries'::regnamespace AND relname IN ((target || '$table')::name, (target || '$places')::name)
      -- One that an earlier release made has rows for anyone, until the service has made it again.
      AND CASE WHEN reloptions @> '{security_invoker=true}' = is_forced THEN pg_get_viewdef(oid) ~ 'TRIGGER WITH GRANT OPTION' END));
  RETURN true;
END $$;

-- For a stream that is about to read these tables. As in a new stream, rows that a policy guards must not show through.
CREATE OR REPLACE FUNCTION domino_private.inherit_row_security(target bigint, tables oid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM FROM pg_class WHERE oid = ANY (tables) AND relrowsecurity
    AND oid NOT IN (SELECT relation FROM domino_private.sources WHERE stream = target);
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM domino_private.run_everywhere(ARRAY(
    SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', c.oid::regclass)
    FROM domino_private.streams s, domino_private.tree_of(s.relation) part JOIN pg_class c ON c.oid = part
    WHERE s.id = target AND NOT relrowsecurity AND relkind <> 'f'));
END $$;

-- Like a view, a stream goes on showing all rows of a table that gets row security later. So does a partition of its table.
CREATE OR REPLACE FUNCTION domino_private.warn_of_open_tables(secured oid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  names text := (
    SELECT string_agg(c.oid::regclass::text, ', ' ORDER BY c.oid)
    FROM domino_private.streams s, domino_private.tree_of(s.relation) part JOIN pg_class c ON c.oid = part
    WHERE replaces IS NULL AND NOT c.relrowsecurity AND EXISTS (
      SELECT FROM pg_class t WHERE t.oid = ANY (secured) AND t.relrowsecurity
        AND (t.oid = s.relation OR t.oid IN (SELECT relation FROM domino_private.sources WHERE stream = s.id))));
BEGIN
  IF names IS NULL THEN RETURN; END IF;
  RAISE WARNING 'these stream tables have no row security, and still show all their rows: %', names
    USING HINT = 'Enable it on them too.';
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_stream_table(stream domino_private.streams, in_time boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  part regclass;
  was_unguarded boolean;
  parts oid[] := ARRAY(SELECT t FROM domino_private.tree_of(stream.relation) t WHERE t <> stream.relation ORDER BY 1);
BEGIN
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = stream.relation) THEN RETURN; END IF;
  IF domino_private.shape_of(stream.relation) <> stream.shape THEN
    IF in_time AND NOT domino_private.may_modify() THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('cannot change the columns of stream table %s unless domino.internal_modify is on', stream.relation),
        HINT = 'Use CREATE OR REPLACE STREAM.';
    END IF;
    PERFORM domino_private.sever(ARRAY[stream.id], 'the columns of its table were changed');
  END IF;
  IF in_time AND NOT domino_private.may_modify() THEN
    SELECT t INTO part FROM pg_inherits, domino_private.tree_of(inhrelid) t
    WHERE inhrelid = ANY (parts) AND inhrelid <> ALL (stream.partitions) AND age(xmin) <= 0 AND pg_relation_size(t) > 0;
    IF FOUND THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('cannot add the rows of %s to stream table %s unless domino.internal_modify is on', part, stream.relation),
        HINT = 'Attach a table that is new or truncated.';
    END IF;
  END IF;
  IF NOT domino_private.open_sink(stream.id, stream.relation) AND in_time THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('with row security forced on it, the service could not write stream table %s', stream.relation),
      HINT = format('First run ALTER ROLE %I BYPASSRLS.', CASE WHEN domino_private.is_citus(stream.relation)
        THEN (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = stream.relation) ELSE current_user END);
  END IF;
  was_unguarded := domino_private.guard_child(stream.relation);
  FOREACH part IN ARRAY stream.relation::oid || parts LOOP
    IF domino_private.guard_table(part) AND part = ANY (stream.relation::oid || stream.partitions) THEN was_unguarded := true; END IF;
  END LOOP;
  -- Fixture loaders disable the triggers of every table, so that is undone and not refused. Unseen, it has let
  -- anything in.
  IF was_unguarded AND NOT in_time THEN
    PERFORM domino_private.revise(stream.id) WHERE NOT stream.has_history;
    UPDATE domino_private.streams SET state = 'failed', failure = 'unguarded', full_error = NULL, last_error =
      'the guard of its table was off for a while, so the rows may have been changed; ALTER STREAM ... RESUME goes on with them'
    WHERE id = stream.id AND has_history AND NOT severed;
  END IF;
  IF parts <> stream.partitions THEN
    -- A table's row security does not cover one who reads a partition by its name.
    PERFORM domino_private.run(ARRAY(
      SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', c.oid::regclass) FROM pg_class c, pg_class root
      WHERE root.oid = stream.relation AND root.relrowsecurity AND NOT c.relrowsecurity AND c.relkind <> 'f'
        AND c.oid = ANY (parts) AND c.oid <> ALL (stream.partitions) AND pg_has_role(c.relowner, 'USAGE')));
    UPDATE domino_private.streams SET partitions = parts, purged = purged OR NOT parts @> partitions WHERE id = stream.id;
  END IF;
  -- A table that loses rows in a crash would be wrong after it.
  PERFORM domino_private.refuse_or_sever(ARRAY[stream.id], format('%s must stay logged', t), in_time)
  FROM domino_private.tree_of(stream.relation) t JOIN pg_class ON oid = t WHERE relpersistence <> 'p';
END $$;
