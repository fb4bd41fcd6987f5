-- What a stream's rows depend on besides its tables' rows: function bodies, enum labels, the fields of composite
-- types, and generation expressions. Its meaning has changed if a key that it had before has another value.
CREATE OR REPLACE FUNCTION domino_private.meaning_of(stream domino_private.streams) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  WITH RECURSIVE called(id, by_name) AS (
    SELECT unnest(stream.functions), false
    UNION
    SELECT callee.* FROM called, LATERAL (
      SELECT d.refobjid, called.by_name FROM pg_depend d
      WHERE d.classid = 'pg_proc'::regclass AND d.objid = called.id AND d.refclassid = 'pg_proc'::regclass
      UNION ALL
      -- The server records nothing about a body that is a string, so any function that it seems to name counts.
      SELECT p.oid, true FROM pg_proc caller,
        regexp_matches(caller.prosrc, '(?:"((?:[^"]|"")+)"|([\w$]+))\s*\(', 'g') word, pg_proc p
      WHERE caller.oid = called.id AND p.pronamespace <> 'pg_catalog'::regnamespace
        AND p.proname = coalesce(replace(word[1], '""', '"'), lower(word[2] COLLATE "C"))::name) callee),
  used AS (SELECT t.oid, t.typrelid FROM domino_private.parts_of(stream.types) part JOIN pg_type t ON t.oid = part)
  SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM (
    SELECT 'function ' || CASE WHEN by_name THEN 'named ' || p.oid::regprocedure ELSE p.oid::text END,
           md5(ROW(p.prosrc, p.probin, p.prosqlbody::text, p.provolatile, p.proisstrict, p.proconfig,
                   p.proargdefaults::text)::text)
    FROM called JOIN pg_proc p ON p.oid = called.id
    UNION ALL
    -- It may be dropped, and come back with another body.
    SELECT key, value FROM jsonb_each_text(stream.meaning)
    WHERE key LIKE 'function named %'
      AND key NOT IN (SELECT 'function named ' || id::regprocedure FROM called WHERE by_name)
    UNION ALL
    SELECT 'label ' || e.oid, e.enumlabel::text FROM used JOIN pg_enum e ON e.enumtypid = used.oid
    UNION ALL
    SELECT 'fields ' || used.oid, string_agg(attnum || ':' || atttypid, ',' ORDER BY attnum)
    FROM used JOIN pg_attribute ON attrelid = used.typrelid AND attnum > 0 AND NOT attisdropped GROUP BY used.oid
    UNION ALL
    SELECT format('column %s %s', a.attrelid, a.attnum), CASE WHEN a.attgenerated = '' THEN '' ELSE md5(e.adbin::text) END
    FROM pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
      JOIN pg_attribute a ON d.refclassid = 'pg_class'::regclass AND (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
      LEFT JOIN pg_attrdef e ON (e.adrelid, e.adnum) = (a.attrelid, a.attnum)
    WHERE r.ev_class = stream.query
      AND (a.attgenerated <> '' OR stream.meaning ? format('column %s %s', a.attrelid, a.attnum))) parts(key, value)
$$;

-- Takes the present meaning as the one that the stream's plan has.
CREATE OR REPLACE FUNCTION domino_private.note_meaning(target bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  DELETE FROM domino_private.added_meanings WHERE stream = target;
  UPDATE domino_private.streams s SET meaning = domino_private.meaning_of(s) WHERE id = target;
  -- DDL that commits before this transaction does has not seen it.
  INSERT INTO domino_private.doubts (of_tables) SELECT false FROM domino_private.streams
  WHERE id = target AND meaning <> '{}';
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_meanings(in_time boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  one domino_private.streams;
  present jsonb;
  changed text;
BEGIN
  FOR one IN SELECT * FROM domino_private.streams WHERE NOT severed AND (meaning <> '{}' OR types <> '{}') LOOP
    one.meaning := one.meaning || (
      SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM domino_private.added_meanings WHERE stream = one.id);
    present := domino_private.meaning_of(one);
    CONTINUE WHEN one.meaning @> present;
    SELECT split_part(key, ' ', 1) INTO changed FROM jsonb_each(one.meaning) WHERE value <> present -> key;
    -- Without event triggers, a new label may have had other names before it was seen.
    IF changed IS NULL AND (one.has_history OR one.meaning = '{}' OR domino_private.has_event_triggers()) THEN
      INSERT INTO domino_private.added_meanings SELECT one.id, key, value FROM jsonb_each(present)
      WHERE NOT one.meaning ? key ON CONFLICT DO NOTHING;
      CONTINUE;
    END IF;
    IF one.has_history THEN
      PERFORM domino_private.object(ARRAY[one.id], format('it has history, which cannot be computed again with %s',
        CASE changed WHEN 'function' THEN 'a replaced function' WHEN 'label' THEN 'a renamed enum label'
                     WHEN 'fields' THEN 'a changed composite type' ELSE 'another generation expression' END), in_time);
    END IF;
    DELETE FROM domino_private.added_meanings WHERE stream = one.id;
    UPDATE domino_private.streams SET meaning = present, revision = revision + 1 WHERE id = one.id;
    PERFORM domino_private.emit(one.query, 'revised', '');
  END LOOP;
END $$;
