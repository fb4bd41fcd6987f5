-- What the objects that a query uses are like now. dependencies.sql compares that with what they were like.

CREATE OR REPLACE FUNCTION domino_private.digest_of(routine pg_proc) RETURNS text
LANGUAGE sql STABLE RETURN md5(ROW(routine.prosrc, routine.probin, routine.prosqlbody::text, routine.provolatile,
                                   routine.proisstrict, routine.prosecdef, routine.proconfig, routine.proargdefaults::text,
  CASE routine.prokind WHEN 'a' THEN (
    SELECT ROW(aggtransfn::oid, aggfinalfn::oid, agginitval, aggmtransfn::oid, aggminvtransfn::oid, aggmfinalfn::oid, aggminitval)
    FROM pg_aggregate WHERE aggfnoid = routine.oid) END)::text);

-- The facts of one subject, each a member with its digest. Most subjects have one, and none once they are dropped.
--
--   kind           object        name       members
--   callable       a schema      a name     each function or operator of that name, with the types that it takes
--   named          a schema      a name     the type, collation, configuration or dictionary of that name
--   schema                       a name     the schema of that name
--   column type    a table       a name     the type of that column
--   relation       a schema      a name     the table or view of that name, or that there is none
--   column named   a table       a name     likewise the column
--   labels         an enum                  each label
--   column         a table       a number   how it is generated
--   fields         a composite's relation
--   the others     what the kind says
--
-- `class` and `id` are the object that a name leads to.
CREATE OR REPLACE FUNCTION domino_private.facts_of(kind text, object oid, word text)
RETURNS TABLE (member text, digest text, types oid[], class regclass, id oid)
LANGUAGE plpgsql STABLE ROWS 2 SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  CASE kind
  WHEN 'callable' THEN
    RETURN QUERY SELECT 'function ' || proargtypes::text, domino_private.digest_of(p), proargtypes::oid[], tableoid::regclass, oid
      FROM pg_proc p WHERE proname = word::name AND pronamespace = object
      UNION ALL SELECT format('operator %s %s', oprleft, oprright), oprcode::oid::text, ARRAY[oprleft, oprright], tableoid, oid
      FROM pg_operator WHERE oprname = word::name AND oprnamespace = object;
    RETURN;
  WHEN 'named' THEN
    RETURN QUERY SELECT found.tableoid::text, found.oid::text, NULL::oid[], found.tableoid::regclass, found.oid FROM (
      SELECT tableoid, oid FROM pg_type WHERE typname = word::name AND typnamespace = object AND oid >= 16384
      UNION ALL SELECT tableoid, oid FROM pg_ts_config WHERE cfgname = word::name AND cfgnamespace = object
      UNION ALL SELECT tableoid, oid FROM pg_ts_dict WHERE dictname = word::name AND dictnamespace = object
      UNION ALL SELECT tableoid, oid FROM pg_collation WHERE collname = word::name AND collnamespace = object AND oid >= 16384) found;
    RETURN;
  WHEN 'labels' THEN
    RETURN QUERY SELECT oid::text, enumlabel::text COLLATE "default", NULL::oid[], NULL::regclass, NULL::oid
      FROM pg_enum WHERE enumtypid = object;
    RETURN;
  WHEN 'schema' THEN
    SELECT oid::text INTO digest FROM pg_namespace WHERE nspname = word::name;
  WHEN 'column type' THEN
    SELECT concat_ws(':', atttypid, atttypmod, attcollation), 'pg_type', atttypid INTO digest, class, id
    FROM pg_attribute WHERE attrelid = object AND attname = word::name;
  WHEN 'relation' THEN
    digest := concat((SELECT oid FROM pg_class WHERE relname = word::name AND relnamespace = object));
  WHEN 'column named' THEN
    SELECT concat_ws(':', attnum, atttypid, atttypmod, attcollation), 'pg_type', atttypid INTO digest, class, id
    FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attname = word::name WHERE c.oid = object;
  WHEN 'view' THEN
    SELECT md5(concat(regexp_replace(ev_action::text, ':([a-z_]*location|stmt_len|[a-z_]*list_start|[a-z_]*list_end) -?[0-9]+', '', 'g'),
                      (SELECT option_value FROM pg_options_to_table(reloptions) WHERE option_name = 'security_barrier')))
    INTO digest FROM pg_rewrite JOIN pg_class c ON c.oid = ev_class WHERE ev_class = object AND rulename = '_RETURN';
  WHEN 'label list' THEN
    SELECT md5(array_agg(enumlabel ORDER BY enumsortorder)::text) INTO digest FROM pg_enum WHERE enumtypid = object;
  WHEN 'binary form' THEN
    SELECT (typsend::oid <> 0)::text INTO digest FROM pg_type WHERE oid = object;
  WHEN 'function' THEN
    SELECT domino_private.digest_of(p) INTO digest FROM pg_proc p WHERE oid = object;
  WHEN 'fields' THEN
    SELECT string_agg(concat_ws(':', attnum, atttypid, atttypmod, attcollation), ',' ORDER BY attnum) INTO digest
    FROM pg_attribute WHERE attrelid = object AND attnum > 0 AND NOT attisdropped;
  WHEN 'field names' THEN
    SELECT md5(array_agg(attname ORDER BY attnum)::text) INTO digest
    FROM pg_attribute WHERE attrelid = object AND attnum > 0 AND NOT attisdropped;
  WHEN 'constraints' THEN
    SELECT md5(concat(typnotnull, ARRAY(SELECT conbin::text FROM pg_constraint WHERE contypid = object ORDER BY conname)))
    INTO digest FROM pg_type WHERE oid = object;
  WHEN 'casts' THEN
    SELECT md5(ARRAY(SELECT concat_ws(' ', castsource, casttarget, castcontext, domino_private.digest_of(p))
                     FROM pg_cast LEFT JOIN pg_proc p ON p.oid = castfunc
                     WHERE object IN (castsource, casttarget) ORDER BY castsource, casttarget)::text)
    INTO digest FROM pg_type WHERE oid = object;
  WHEN 'configuration' THEN
    SELECT md5(ARRAY(SELECT concat_ws(' ', maptokentype, mapdict) FROM pg_ts_config_map WHERE mapcfg = object
                     ORDER BY maptokentype, mapseqno)::text)
    INTO digest FROM pg_ts_config WHERE oid = object;
  WHEN 'dictionary' THEN
    SELECT concat(dictinitoption) INTO digest FROM pg_ts_dict WHERE oid = object;
  WHEN 'collation' THEN
    SELECT CASE collprovider WHEN 'd' THEN pg_database_collation_actual_version(d.oid) ELSE pg_collation_actual_version(c.oid) END
    INTO digest FROM pg_collation c, pg_database d WHERE c.oid = object AND datname = current_database();
  WHEN 'column' THEN
    SELECT CASE WHEN attgenerated = '' THEN '' ELSE md5(adbin::text) END INTO digest
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = object AND attnum = word::smallint AND NOT attisdropped;
  WHEN 'time zone' THEN
    NULL;  -- Only the service can tell. It calls domino_private.note_zone.
  END CASE;
  member := 'definition';
  IF digest IS NOT NULL THEN RETURN NEXT; END IF;
END $$;

-- The names and operators in a text of SQL, in its strings too.
CREATE OR REPLACE FUNCTION domino_private.words_of(source text) RETURNS TABLE (word text, is_called boolean)
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT lower(found[1] COLLATE "C") COLLATE "default", found[2] IS NOT NULL
  FROM regexp_matches(source, '([^[:space:]!-#%-/:-@[-^`{-~]+)[[:space:]]*([(])?', 'g') found  -- All but ASCII's punctuation.
  UNION SELECT replace(found[1], '""', '"'), found[2] IS NOT NULL
  FROM regexp_matches(source, '"((?:[^"]|"")+)"[[:space:]]*([(])?', 'g') found
  UNION SELECT found[1], true FROM regexp_matches(source, '([-+*/<>=~!@#%^&|`?]+)', 'g') found
  UNION SELECT string_to_table(operators, ' '), true FROM (VALUES
    ('like', '~~ !~~ ~~* !~~*'), ('similar', '~ !~'), ('between', '< <= > >='),
    ('distinct|nullif|case|using|[[:<:]]in[[:>:]]|!=', '= <>')) implied(keywords, operators)
  WHERE source ~* keywords
$$;

-- The server records nothing about a body that is a string. So whatever it seems to name counts, in each schema
-- that it or `path` names.
CREATE OR REPLACE FUNCTION domino_private.names_in(routine oid, path text)
RETURNS TABLE (kind text, object oid, word text) LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
  WITH body AS (
    SELECT prosrc, pronamespace, proconfig FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE p.oid = routine AND lanname NOT IN ('c', 'internal') AND prosqlbody IS NULL),
  words AS (
    SELECT w.* FROM body, domino_private.words_of(concat_ws(' ', prosrc, proconfig)) w
    UNION SELECT oprname::text COLLATE "default", true FROM body, pg_operator o WHERE o.oid >= 16384 AND strpos(prosrc, oprname) > 0),
  schemas AS (
    SELECT n.oid FROM body, pg_namespace n WHERE n.oid = pronamespace OR nspname = 'pg_catalog'
    UNION SELECT n.oid FROM body, domino_private.words_of(concat_ws(' ', prosrc, path, proconfig)) w
      JOIN pg_namespace n ON nspname = w.word::name)
  SELECT 'callable', s.oid, word FROM words, schemas s WHERE is_called AND s.oid <> 'pg_catalog'::regnamespace
  UNION
  SELECT 'schema', 0::oid, nspname::text COLLATE "default" FROM schemas JOIN pg_namespace USING (oid)
  WHERE nspname <> 'pg_catalog' AND nspname IN (SELECT word FROM words UNION ALL SELECT word FROM domino_private.words_of(path))
  UNION
  SELECT 'relation', s.oid, word FROM words, schemas s
  WHERE s.oid <> 'pg_catalog'::regnamespace AND EXISTS (SELECT FROM pg_class WHERE relname = word::name)
  UNION
  SELECT 'column type', c.oid, attname::text COLLATE "default"
  FROM body, regexp_matches(prosrc, '("[^"]+"|[^[:space:].]+)[.]("[^"]+"|[^[:space:].%]+)[[:space:]]*%[[:space:]]*type', 'gi') found,
    schemas s, pg_class c, pg_attribute
  WHERE relnamespace = s.oid AND attrelid = c.oid AND relname IN (lower(found[1])::name, btrim(found[1], '"')::name)
    AND attname IN (lower(found[2]), btrim(found[2], '"'))
  UNION
  SELECT 'named', s.oid, word FROM body, words, schemas s, domino_private.facts_of('named', s.oid, word) fact
  -- A variable may well have the name of a table.
  WHERE NOT EXISTS (SELECT FROM pg_type t JOIN pg_class c ON c.oid = typrelid
                    WHERE t.oid = fact.id AND fact.class = 'pg_type'::regclass AND relkind <> 'c')
    OR strpos(lower(prosrc), '::' || word) > 0 OR strpos(lower(prosrc), word || '%rowtype') > 0
$$;

-- These objects, and all that they use. Without `computes`, no domain's constraint is ever evaluated.
CREATE OR REPLACE FUNCTION domino_private.reached_from(classes regclass[], ids oid[], path text, computes boolean)
RETURNS TABLE (class regclass, id oid) LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  WITH RECURSIVE walk(class, id) AS (
    SELECT * FROM unnest(classes, ids)
    UNION
    SELECT used.* FROM walk, LATERAL (
      SELECT refclassid::regclass, refobjid FROM pg_depend
      WHERE (classid, objid) = (walk.class, walk.id) AND deptype = 'n' AND walk.class <> 'pg_type'::regclass
        AND refclassid = ANY ('{pg_proc, pg_operator, pg_type, pg_collation, pg_ts_config, pg_ts_dict}'::regclass[])
      UNION ALL
      SELECT part.* FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid), LATERAL (
        VALUES ('pg_type'::regclass, atttypid), ('pg_collation', attcollation)
        UNION ALL SELECT tableoid, oid FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum) AND attgenerated <> '') part
      WHERE (classid, objid) = (walk.class, walk.id) AND refclassid = 'pg_class'::regclass AND deptype = 'n'
      UNION ALL
      SELECT 'pg_type', domino_private.parts_of(ARRAY[walk.id]) WHERE walk.class = 'pg_type'::regclass AND walk.id >= 16384
      UNION ALL
      SELECT tableoid, oid FROM pg_constraint WHERE walk.class = 'pg_type'::regclass AND contypid = walk.id AND computes
      UNION ALL
      SELECT 'pg_ts_dict', mapdict FROM pg_ts_config_map WHERE walk.class = 'pg_ts_config'::regclass AND mapcfg = walk.id
      UNION ALL
      SELECT fact.class, fact.id FROM domino_private.names_in(walk.id, path) n,
        domino_private.facts_of(n.kind, n.object, n.word) fact
      WHERE walk.class = 'pg_proc'::regclass) used)
  SELECT class, id FROM walk WHERE id <> 0
$$;
