-- What a stream's rows depend on besides its tables' rows.
--
-- A retraction is computed afresh, and must give what the addition gave. So when a stream is planned, the facts
-- of all that its query reaches are noted, and any change of one rebuilds the stream or is refused.
--
-- A row of domino_private.dependencies is one fact, as domino_private.facts_of gives it. One whose member is empty
-- says that new members count too. `stored` marks what a stored generated column uses: the table keeps the old
-- values, while the stream would compute new ones.

CREATE OR REPLACE FUNCTION domino_private.note_reached(
  stream domino_private.streams, classes regclass[], ids oid[], is_stored boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  settings jsonb := stream.plan::jsonb #> '{settings, values}';
  -- A cast to a domain without constraints needs no server, until it gets one.
  checks_domains boolean := stream.calls_server
    OR EXISTS (SELECT FROM pg_rewrite WHERE oid = ANY (ids) AND strpos(ev_action::text, '{COERCETODOMAIN ') > 0)
    OR EXISTS (SELECT FROM domino_private.readings r WHERE r.stream = stream.id AND function <> 0);
  trees text;
  bodies text;
BEGIN
  SELECT array_agg(class), array_agg(id) INTO classes, ids
  FROM domino_private.reached_from(classes, ids, settings ->> 'search_path', checks_domains);

  -- A text search can take its configuration from a setting or a column, or one that is built in, of which
  -- pg_depend says nothing.
  SELECT string_agg(concat(r.ev_action, p.prosqlbody, d.adbin), ' '), string_agg(p.prosrc, ' ') FILTER (WHERE p.probin IS NULL)
  INTO trees, bodies FROM unnest(classes, ids) u(class, id)
    LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (class, id) LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (class, id)
    LEFT JOIN pg_attrdef d ON (d.tableoid, d.oid) = (class, id);
  IF stream.calls_server THEN
    SELECT classes || array_agg(class), ids || array_agg(id) INTO classes, ids FROM (
      SELECT array_agg(tableoid::regclass), array_agg(oid) FROM pg_ts_config
      WHERE trees ~ ':vartype 3734 ' OR (oid = 'simple'::regconfig AND trees ~ ':consttype 3734 ')
        OR (settings ->> 'default_text_search_config' IN (format('%s.%I', cfgnamespace::regnamespace, cfgname), cfgname)
            AND (bodies ~* 'to_ts|ts_headline|@@' OR trees ~ (
              SELECT format('funcid (%s) ', string_agg(oid::text, '|')) FROM pg_proc
              WHERE proname IN ('to_tsvector', 'to_tsquery', 'plainto_tsquery', 'phraseto_tsquery', 'websearch_to_tsquery',
                                'json_to_tsvector', 'jsonb_to_tsvector', 'ts_headline', 'ts_match_tt', 'ts_match_tq')
                AND provolatile = 's')))) configs(c, i),
      domino_private.reached_from(c, i, '', false);
  END IF;

  INSERT INTO domino_private.dependencies AS known
  WITH reached AS (SELECT * FROM unnest(classes, ids) u(class, id)),
  types AS (SELECT t.* FROM reached JOIN pg_type t ON (t.tableoid, t.oid) = (class, id) WHERE id >= 16384 AND NOT is_stored),
  -- The functions that stand for their bodies, and the relations that such a body names in a string.
  inlined AS (SELECT p.* FROM domino_private.readings r JOIN pg_proc p ON p.oid = function WHERE r.stream = stream.id),
  unresolved AS (SELECT c.* FROM domino_private.readings r JOIN pg_class c ON c.oid = relation WHERE r.stream = stream.id AND in_text),
  subjects(kind, object, name) AS (
    SELECT 'function', id, '' FROM reached WHERE class = 'pg_proc'::regclass AND id >= 16384
    UNION SELECT n.* FROM reached, domino_private.names_in(id, settings ->> 'search_path') n
    WHERE class = 'pg_proc'::regclass AND (n.kind <> 'relation' OR word::name IN (SELECT relname FROM unresolved))
    UNION SELECT 'view', ev_class, '' FROM reached JOIN pg_rewrite r ON (r.tableoid, r.oid) = (class, id) WHERE ev_class <> stream.query
    UNION SELECT 'column named', c.oid, word FROM unresolved c, inlined, domino_private.words_of(prosrc) WHERE NOT is_stored
    UNION SELECT listing, c.oid, '' FROM unresolved c, inlined, unnest('{fields, field names}'::text[]) listing
    WHERE NOT is_stored AND prosrc ~* '(select|distinct|all|[.,)])[[:space:]]*[*]|[[:<:]](natural|table)[[:>:]]'
    UNION SELECT 'configuration', id, '' FROM reached WHERE class = 'pg_ts_config'::regclass
    UNION SELECT 'dictionary', id, '' FROM reached WHERE class = 'pg_ts_dict'::regclass
    -- History is worth more than the new order of a text that no state is sorted by.
    UNION SELECT 'collation', id, '' FROM reached
    WHERE class = 'pg_collation'::regclass AND NOT is_stored AND (stream.orders_text OR NOT stream.has_history)
    UNION SELECT 'column', adrelid, adnum::text FROM reached JOIN pg_attrdef d ON (d.tableoid, d.oid) = (class, id) WHERE NOT is_stored
    UNION SELECT 'labels', oid, '' FROM types WHERE typtype = 'e'
    UNION SELECT 'label list', oid, '' FROM types  -- These are the numbers of enum_first, enum_last and enum_range.
    WHERE typtype = 'e' AND (trees ~ 'funcid 35(28|29|30|31) ' OR bodies ~* 'enum_(first|last|range)')
    UNION SELECT 'dictionary', d.oid, '' FROM reached JOIN pg_proc p ON (p.tableoid, p.oid) = (class, id)
      JOIN pg_ts_dict d ON (dictname, dictnamespace) = (proname, pronamespace) WHERE proname = 'unaccent'
    UNION SELECT 'binary form', oid, '' FROM types WHERE typsend::oid = 0
    UNION SELECT 'fields', typrelid, '' FROM types WHERE typtype = 'c'
    UNION SELECT 'field names', typrelid, '' FROM types WHERE typtype = 'c' AND stream.calls_server
    UNION SELECT 'constraints', oid, '' FROM types WHERE typtype = 'd' AND checks_domains
    -- The conversions to JSON look for a cast.
    UNION SELECT 'casts', oid, '' FROM types WHERE stream.calls_server AND (bodies <> '' OR trees ~ 'type (114|3802) '))
  SELECT stream.id, kind, object, name, member, digest, is_stored FROM subjects, LATERAL (
    SELECT member, digest FROM domino_private.facts_of(kind, object, name)
    UNION ALL SELECT '', '' WHERE kind IN ('callable', 'labels')) fact
  ON CONFLICT ON CONSTRAINT dependencies_pkey DO UPDATE SET stored = is_stored;
END $$;

-- Takes the present facts as those that the stream's plan was made for.
CREATE OR REPLACE FUNCTION domino_private.note_dependencies(target bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  one domino_private.streams := (SELECT s FROM domino_private.streams s WHERE id = target);
  generations oid[];
BEGIN
  DELETE FROM domino_private.dependencies WHERE stream = target AND kind <> 'time zone';
  PERFORM domino_private.note_reached(one, array_agg(class), array_agg(id), false) FROM (
    SELECT tableoid::regclass, oid FROM pg_rewrite
    WHERE rulename = '_RETURN' AND ev_class = ANY (one.query::oid || ARRAY(SELECT relation::oid FROM domino_private.readings WHERE stream = target))
    UNION ALL SELECT 'pg_proc', function FROM domino_private.readings WHERE stream = target
    UNION ALL SELECT d.tableoid, d.oid FROM domino_private.sources JOIN pg_attribute a ON attrelid = relation
      JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum) WHERE stream = target AND unprotected AND attgenerated <> ''
    UNION ALL SELECT 'pg_type', unnest(one.types)
    UNION ALL SELECT 'pg_collation', oid FROM pg_collation WHERE collprovider = 'd' AND one.orders_text) roots(class, id);
  generations := ARRAY(
    SELECT d.oid FROM domino_private.dependencies JOIN pg_attrdef d ON (adrelid, adnum::text) = (object, name)
    WHERE stream = target AND kind = 'column');
  IF generations = '{}' THEN RETURN; END IF;
  PERFORM domino_private.note_reached(one, array_fill('pg_attrdef'::regclass, ARRAY[cardinality(generations)]), generations, true);
END $$;

-- Has the stream planned and computed anew. Inside someone's DDL it neither waits for the stream's row nor fails
-- on it: the event makes the stream look at the facts itself.
CREATE OR REPLACE FUNCTION domino_private.revise(target bigint, in_time boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  BEGIN
    IF in_time THEN PERFORM FROM domino_private.streams WHERE id = target FOR NO KEY UPDATE NOWAIT; END IF;
    UPDATE domino_private.streams SET revision = revision + 1 WHERE id = target AND NOT severed;
  EXCEPTION WHEN lock_not_available OR serialization_failure THEN
    IF NOT in_time THEN RAISE; END IF;
  END;
  PERFORM domino_private.emit(query, 'revised', '') FROM domino_private.streams
  WHERE id = target AND query IS NOT NULL AND NOT severed;
END $$;

-- For the streams that read a table's rewritten column, although the server does not know that they do.
CREATE OR REPLACE FUNCTION domino_private.follow_unprotected(tables oid[], in_time boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT stream FROM domino_private.sources WHERE relation = ANY (tables) AND unprotected);
BEGIN
  PERFORM domino_private.refuse_or_sever(ARRAY(SELECT id FROM domino_private.streams WHERE id = ANY (ids) AND has_history),
    'it has history, which cannot be computed again with a rewritten column', in_time);
  PERFORM domino_private.revise(id, in_time) FROM domino_private.streams WHERE id = ANY (ids) AND NOT has_history;
END $$;

-- Gives whether it counts. It does not if the plan is known to be out of date.
CREATE OR REPLACE FUNCTION domino_private.note_drift(target bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE domino_private.streams SET drifts = drifts + 1 WHERE id = target AND revision = planned_revision AND NOT severed;
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM domino_private.revise(id) FROM domino_private.streams WHERE id = target AND NOT has_history;
  RETURN true;
END $$;

-- Gives whether the stream must be computed anew, for the server has other rules for a zone than it had. One with
-- history goes on: its ledgers take back what they recorded.
CREATE OR REPLACE FUNCTION domino_private.note_zone(target bigint, zone text, rules text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  before text := (SELECT digest FROM domino_private.dependencies WHERE (stream, kind, name) = (target, 'time zone', zone));
BEGIN
  IF before = rules THEN RETURN false; END IF;
  INSERT INTO domino_private.dependencies VALUES (target, 'time zone', 0, zone, 'definition', rules)
  ON CONFLICT ON CONSTRAINT dependencies_pkey DO UPDATE SET digest = rules;
  PERFORM domino_private.revise(id) FROM domino_private.streams WHERE id = target AND before IS NOT NULL AND NOT has_history;
  RETURN FOUND;
END $$;

-- The facts that are other than noted, or new, of these objects; with NULL, of all.
CREATE OR REPLACE FUNCTION domino_private.differences(objects oid[]) RETURNS SETOF domino_private.dependencies
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off AS $$
BEGIN
  RETURN QUERY
  WITH noted AS MATERIALIZED (SELECT * FROM domino_private.dependencies WHERE objects IS NULL OR object = ANY (objects)),
  present AS MATERIALIZED (
    SELECT * FROM (SELECT DISTINCT kind, object, name FROM noted) subjects, domino_private.facts_of(kind, object, name))
  SELECT n.* FROM noted n LEFT JOIN present p USING (kind, object, name, member)
  WHERE member <> '' AND (p.digest <> n.digest
    -- A call of what was dropped now finds another overload. If there is none, it may come back as it was.
    OR (p.digest IS NULL AND kind = 'callable' AND (EXISTS (SELECT FROM pg_proc WHERE proname = name::name OFFSET 0)
                                                    OR EXISTS (SELECT FROM pg_operator WHERE oprname = name::name OFFSET 0))))
  UNION ALL
  SELECT n.stream, CASE kind WHEN 'labels' THEN 'new label' ELSE kind END, object, name, p.member, p.digest, n.stored
  FROM noted n JOIN present p USING (kind, object, name)
  WHERE n.member = '' AND NOT EXISTS (
      SELECT FROM noted o WHERE (o.stream, o.kind, o.object, o.name, o.member) = (n.stream, n.kind, n.object, n.name, p.member))
    -- An overload for a type that the stream never meets changes nothing.
    AND NOT EXISTS (SELECT FROM unnest(p.types) taken WHERE taken >= 16384 AND NOT EXISTS (
      SELECT FROM domino_private.dependencies t WHERE (t.stream, t.kind, t.object) = (n.stream, 'casts', taken) OFFSET 0) OFFSET 0);
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_dependencies(objects oid[], in_time boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  finding record;
  one domino_private.streams;
  cause text;
BEGIN
  IF NOT EXISTS (SELECT FROM domino_private.dependencies) THEN RETURN; END IF;
  FOR finding IN SELECT stream, min(kind) FILTER (WHERE kind <> 'new label') AS kind, bool_or(stored) AS stored,
                 array_agg(d) FILTER (WHERE kind = 'new label') AS labels
               FROM domino_private.differences(objects) d GROUP BY stream ORDER BY stream LOOP
    SELECT * INTO one FROM domino_private.streams WHERE id = finding.stream;
    CONTINUE WHEN one.id IS NULL OR one.severed OR (NOT in_time AND one.revision <> one.planned_revision);

    -- A new label turns good the rows that were skipped for lack of it. One that no event trigger saw may have
    -- had other names before.
    IF finding.kind IS NULL AND NOT EXISTS (SELECT FROM domino_private.errors WHERE stream = one.id AND sqlstate = '22P02')
       AND (one.has_history OR (in_time AND NOT (one.calls_server AND (one.on_error = 'skip' OR EXISTS (
              SELECT FROM domino_private.dependencies WHERE stream = one.id AND kind = 'function'))))) THEN
      INSERT INTO domino_private.dependencies SELECT stream, 'labels', object, name, member, digest FROM unnest(finding.labels)
      ON CONFLICT DO NOTHING;
      CONTINUE;
    END IF;

    cause := CASE WHEN finding.kind IS NULL THEN 'a new enum label, for lack of which it has skipped rows'
      WHEN finding.kind IN ('function', 'callable') THEN 'a replaced function or operator'
      WHEN finding.kind = 'view' THEN 'a replaced view'
      WHEN finding.kind = 'label list' THEN 'other labels of an enum whose range it uses'
      WHEN finding.kind = 'labels' THEN 'a renamed enum label'
      WHEN finding.kind IN ('fields', 'field names') THEN 'a changed composite type, or other columns in a whole row'
      WHEN finding.kind = 'constraints' THEN 'other constraints of a domain'
      WHEN finding.kind = 'casts' THEN 'a changed cast'
      WHEN finding.kind IN ('configuration', 'dictionary') THEN 'a changed text search ' || finding.kind
      WHEN finding.kind = 'collation' THEN 'another version of a collation'
      WHEN finding.kind = 'column' THEN 'another generation expression'
      WHEN finding.kind = 'binary form' THEN 'a type that has gained a binary form'
      WHEN finding.kind = 'column type' THEN 'another type of a column that a function names'
      WHEN finding.kind IN ('named', 'schema', 'relation', 'column named') THEN 'another object under a name that a function uses' END;
    IF finding.stored THEN
      PERFORM domino_private.refuse_or_sever(ARRAY[one.id],
        format('it uses a stored generated column, whose values it cannot compute with %s', cause), in_time);
    ELSIF one.has_history THEN
      PERFORM domino_private.refuse_or_sever(ARRAY[one.id], format('it has history, which cannot be computed again with %s', cause), in_time);
    ELSE
      PERFORM domino_private.revise(one.id, in_time);
    END IF;
  END LOOP;
END $$;
