-- Following DDL. Each function compares PostgreSQL's catalog with what the streams were last told, and tells
-- them the difference by events in the WAL.
--
-- With `in_time`, it runs in an event trigger, inside the DDL's transaction, and refuses what would break a
-- stream. Without, the service or domino.sync has found the change afterwards, and the stream can only fail.

CREATE OR REPLACE FUNCTION domino_private.sever(ids bigint[], reason text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE domino_private.streams SET state = 'failed', failure = 'severed', severed = true, last_error = reason, full_error = NULL
  WHERE id = ANY (ids) AND NOT severed;
END $$;

CREATE OR REPLACE FUNCTION domino_private.refuse_or_sever(ids bigint[], reason text, in_time boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  names text := (SELECT string_agg(relation::text, ', ' ORDER BY id) FROM domino_private.streams
                 WHERE id = ANY (ids) AND NOT severed);
BEGIN
  IF names IS NULL THEN RETURN; END IF;
  IF in_time THEN
    RAISE dependent_objects_still_exist USING MESSAGE = format('this change would break stream %s: %s', names, reason),
      HINT = 'Drop the stream first, with DROP STREAM.';
  END IF;
  PERFORM domino_private.sever(ids, reason);
END $$;

-- Puts an attached partition's rows into the WAL, for the streams that cannot be rebuilt from their tables.
CREATE OR REPLACE FUNCTION domino_private.emit_rows(root regclass, leaf regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_encoding = 'UTF8' SET row_security = off
SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 1 AS $$
DECLARE
  columns text := (
    SELECT string_agg(format(CASE WHEN EXISTS (SELECT FROM domino_private.parts_of(ARRAY[atttypid]) part
                                               JOIN pg_type t ON t.oid = part WHERE t.typsend::oid = 0)
      -- Unlike a cast, which a user may define, this runs only the type's output function.
      THEN 'CASE WHEN num_nulls(%1$I) = 0 THEN concat(%1$I) END' ELSE '%I' END, attname), ',' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = root AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
  attached refcursor := 'domino_attached';
  declaration text := format('DECLARE domino_attached NO SCROLL CURSOR FOR SELECT record_send(ROW(%s)) FROM ONLY %s', columns, leaf);
  one bytea;
  batch bytea[] := '{}';
  size bigint := 0;
BEGIN
  -- The planner evaluates the constant parts of a table's index and statistics expressions.
  IF EXISTS (SELECT FROM pg_index WHERE indrelid = leaf AND num_nonnulls(indexprs, indpred) > 0)
     OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = leaf AND stxexprs IS NOT NULL) THEN
    PERFORM domino_private.execute_as(relowner, 'pg_catalog, pg_temp', 'off', declaration) FROM pg_class WHERE oid = leaf;
    SET LOCAL search_path = pg_catalog, pg_temp;
  ELSE
    EXECUTE declaration;
  END IF;
  LOOP
    FETCH attached INTO one;
    EXIT WHEN NOT FOUND;
    batch := array_append(batch, one);
    size := size + length(one);
    IF cardinality(batch) = 1000 OR size > 1000000 THEN
      PERFORM domino_private.emit(root, 'rows', oidsend(leaf) || string_agg(r, '')) FROM unnest(batch) r;
      batch := '{}';
      size := 0;
    END IF;
  END LOOP;
  CLOSE attached;
  IF size > 0 THEN
    PERFORM domino_private.emit(root, 'rows', oidsend(leaf) || string_agg(r, '')) FROM unnest(batch) r;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_attach(root regclass, leaf regclass, attachment text, in_time boolean)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  with_history bigint[] := ARRAY(
    SELECT id FROM domino_private.sources s JOIN domino_private.streams ON id = stream
    WHERE s.relation = root AND has_history AND NOT severed);
  is_foreign boolean := EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid = leaf);
BEGIN
  IF NOT in_time AND NOT is_foreign THEN EXECUTE format('LOCK TABLE ONLY %s IN SHARE MODE', leaf); END IF;
  INSERT INTO domino_private.leaves VALUES (root, leaf, attachment, NOT in_time) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM domino_private.refuse_or_sever(ARRAY[stream], reason, in_time) FROM domino_private.generated_otherwise(root, ARRAY[leaf::oid]);
  PERFORM domino_private.align_identities(ARRAY[leaf::oid]);
  -- Citus distributes a new partition only after this.
  IF domino_private.is_remote(leaf) OR (domino_private.is_remote(root) AND pg_relation_size(leaf) > 0) THEN
    PERFORM domino_private.emit(root, 'attach unread', oidsend(leaf));
  ELSIF pg_relation_size(leaf) = 0 THEN
    PERFORM domino_private.emit(root, 'attach', oidsend(leaf));
  ELSIF with_history = '{}' THEN
    PERFORM domino_private.emit(root, 'attach unread', oidsend(leaf));
  ELSIF current_setting('transaction_isolation') <> 'read committed' THEN
    PERFORM domino_private.refuse_or_sever(with_history, format(
      'the rows of partition %s can be read only if it is attached under READ COMMITTED', leaf), in_time);
  ELSE
    PERFORM domino_private.emit(root, CASE WHEN in_time THEN 'attach' ELSE 'attach late' END, oidsend(leaf));
    PERFORM domino_private.emit_rows(root, leaf);
  END IF;
EXCEPTION WHEN insufficient_privilege THEN
  PERFORM domino_private.refuse_or_sever(ARRAY(SELECT stream FROM domino_private.sources WHERE relation = root),
    format('partition %s belongs to role %s, of which the service''s role is no member', leaf,
           (SELECT relowner::regrole FROM pg_class WHERE oid = leaf)), in_time);
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_table(root regclass, in_time boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  known domino_private.tables;
  readers bigint[];
  retracting bigint[];
  reason text;
  present_columns text;
  listing oid;
  one regclass;
BEGIN
  -- Afterwards, DDL may commit between any two statements here, having followed itself. So each statement reads
  -- both what is known and what is present, and the lock keeps domino_private.publish out.
  IF NOT in_time THEN PERFORM pg_advisory_xact_lock(1685024106, root::oid::integer); END IF;
  SELECT * INTO known FROM domino_private.tables WHERE relation = root;
  IF NOT FOUND THEN RETURN; END IF;
  SELECT array_agg(stream), array_agg(stream) FILTER (WHERE retracts) INTO readers, retracting
  FROM domino_private.sources WHERE relation = root;
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = root) THEN
    PERFORM domino_private.sever(readers, 'a table that it reads was dropped');
    DELETE FROM domino_private.sources WHERE relation = root;
    DELETE FROM domino_private.identities i WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = i.leaf);
    DELETE FROM domino_private.tables WHERE relation = root;
    RETURN;
  END IF;

  reason := CASE WHEN domino_private.is_published(root, known.retracts) THEN domino_private.objection_to(root, false)
                 ELSE format('%s must stay in publication %s', root, domino_private.publication_for(known.retracts)) END;
  IF reason IS NOT NULL THEN
    PERFORM domino_private.refuse_or_sever(readers, reason, in_time);
    RETURN;
  END IF;
  IF NOT in_time AND known.is_citus <> domino_private.is_citus(root) THEN
    UPDATE domino_private.tables SET is_citus = NOT known.is_citus WHERE relation = root;
    PERFORM domino_private.sever(array_agg(id), format('%s was distributed', root)) FROM domino_private.streams WHERE id = ANY (readers) AND has_history;
    PERFORM domino_private.revise(unnest(readers));
  END IF;
  IF NOT in_time THEN
    SELECT r.oid INTO listing FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid
    WHERE prrelid = root AND pubname = domino_private.publication_for(known.retracts);
    PERFORM domino_private.sever(readers, format('%s was out of its publication for a while', root)) WHERE known.membership <> listing;
    UPDATE domino_private.tables SET membership = listing WHERE relation = root AND membership IS DISTINCT FROM listing;
  END IF;
  reason := CASE WHEN known.retracts THEN domino_private.objection_to(root, true) END;
  IF reason IS NOT NULL THEN
    PERFORM domino_private.refuse_or_sever(retracting, reason, in_time);
    -- No stream needs the identity that is in the way, but the service has not yet taken it back.
    IF in_time THEN PERFORM domino_private.publish(root, NULL); END IF;
    RETURN;
  END IF;
  PERFORM domino_private.refuse_or_sever(
    ARRAY(SELECT stream FROM domino_private.sources 
          WHERE relation = root AND identity_key <> coalesce(domino_private.key_of(root), '')),
    format('it knows the rows of %s by their primary key', root), in_time);

  UPDATE domino_private.tables SET columns = present FROM domino_private.columns_of(root) present
  WHERE relation = root AND columns = known.columns AND columns <> present RETURNING present INTO present_columns;
  IF FOUND THEN
    PERFORM domino_private.emit(root, CASE WHEN in_time THEN 'columns' ELSE 'columns late' END,
                                convert_to(present_columns, 'UTF8'));
  END IF;
  IF in_time THEN
    UPDATE domino_private.tables SET column_versions = present FROM domino_private.column_versions_of(root) present
    WHERE relation = root AND column_versions <> present;
  END IF;
  FOR one IN DELETE FROM domino_private.leaves WHERE relation = root AND leaf IN (
      SELECT leaf FROM (SELECT * FROM domino_private.leaves WHERE relation = root) l
        FULL JOIN domino_private.attachments_of(root) a USING (leaf)
      WHERE a.attachment IS NULL OR (NOT in_time AND a.attachment <> l.attachment)) RETURNING leaf LOOP
    PERFORM domino_private.emit(root, 'detach', oidsend(one));
    -- One whose detachment is pending may be in use for long. The command that ends it gives its identity back.
    PERFORM domino_private.align_identities(ARRAY[one::oid]) WHERE NOT EXISTS (
      SELECT FROM pg_inherits WHERE inhdetachpending AND inhrelid IN (SELECT domino_private.lineage_of(ARRAY[one::oid])));
  END LOOP;
  UPDATE domino_private.leaves l SET attachment = a.attachment FROM domino_private.attachments_of(root) a
  WHERE l.relation = root AND l.leaf = a.leaf AND l.attachment IS NULL AND NOT in_time;
  FOR one IN SELECT leaf FROM domino_private.leaves JOIN pg_class ON oid = leaf
             WHERE relation = root AND known.retracts AND relreplident <> 'f' AND relkind <> 'f' LOOP
    IF in_time THEN
      PERFORM domino_private.refuse_or_sever(retracting, format('%s must keep REPLICA IDENTITY FULL', one), true);
    END IF;
    PERFORM domino_private.align_identities(ARRAY[one::oid]);
  END LOOP;
  PERFORM domino_private.follow_attach(root, leaf, attachment, in_time) FROM domino_private.attachments_of(root)
  WHERE leaf NOT IN (SELECT leaf FROM domino_private.leaves WHERE relation = root);
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_queries() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE domino_private.streams SET query = NULL, state = 'failed', failure = 'severed', severed = true, full_error = NULL,
    last_error = 'something that its query uses was dropped with CASCADE; its rows are kept'
  WHERE query IS NOT NULL AND NOT EXISTS (SELECT FROM pg_class WHERE oid = query);
END $$;
