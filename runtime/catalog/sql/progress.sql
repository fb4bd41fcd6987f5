-- What the sink's transaction writes beside the rows.

-- Moves a stream's position, if it is still where the caller left it. That shuts out a second service, and the
-- repeat of a commit whose outcome was unknown. NULL layouts are unchanged ones.
CREATE OR REPLACE FUNCTION domino_private.advance(
  target bigint, source_id integer, old_generation bigint, old_lsn pg_lsn, new_generation bigint, new_lsn pg_lsn,
  new_epoch bigint, new_system_id text, new_timeline integer, new_layouts text, plan_revision integer, old_state text,
  new_clock bigint, commit_time bigint)
-- Left to choose, the server plans these statements anew at each commit, which costs more than the rest of a small step.
RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  UPDATE domino_private.progress
  SET generation = new_generation, lsn = new_lsn, epoch = new_epoch, system_id = new_system_id,
      timeline = new_timeline, layouts = coalesce(new_layouts, layouts), clock = new_clock,
      last_commit = greatest(last_commit, timestamptz '2000-01-01 00:00+00' + nullif(commit_time, 0) * interval '1 microsecond')
  WHERE stream = target AND source = source_id AND generation = old_generation AND lsn = old_lsn
    AND EXISTS (SELECT FROM domino_private.streams WHERE id = target AND revision = plan_revision AND NOT severed
                  AND state = old_state AND owner = (SELECT relowner FROM pg_class WHERE oid = relation)
                  AND NOT EXISTS (SELECT FROM domino_private.readings r, domino_private.denied(owner, r) WHERE r.stream = target));
  IF FOUND THEN
    IF new_generation <> old_generation THEN
      UPDATE domino_private.streams SET former_plan = NULL, former_state_ids = NULL WHERE id = target AND former_plan IS NOT NULL;
    END IF;
    RETURN;
  END IF;
  PERFORM domino_private.require_rights(target);
  RAISE SQLSTATE 'DM001' USING MESSAGE = 'the stream was changed by someone else';
END $$;

-- It also ends a build. A severed stream stays as it is.
CREATE OR REPLACE FUNCTION domino_private.set_state(target bigint, new_state text, reason text, summary text, in_full text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE domino_private.streams SET building = false, state = new_state, failure = reason, last_error = summary,
    full_error = in_full, severed = reason IS NOT DISTINCT FROM 'severed'
  WHERE id = target AND NOT severed;
  IF NOT FOUND THEN UPDATE domino_private.streams SET building = false WHERE id = target; END IF;
END $$;

-- For a rebuild, which brings its own groups, and its own errors unless it keeps history that they belong to.
CREATE OR REPLACE FUNCTION domino_private.forget_result(target bigint, keeps_errors boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE domino_private.streams SET purged = false WHERE id = target AND purged AND NOT keeps_errors;
  DELETE FROM domino_private.errors WHERE stream = target AND NOT keeps_errors;
  DELETE FROM domino_private.groups WHERE stream = target;
END $$;

CREATE OR REPLACE FUNCTION domino_private.add_errors(
  target bigint, identities bytea[], sqlstates text[], messages text[], inputs text[], weights bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  digests bytea[] := ARRAY(SELECT sha256(identity) FROM unnest(identities) identity);
  least_copies bigint;
BEGIN
  INSERT INTO domino_private.errors AS e
  SELECT target, digest, min(sqlstate), min(message), min(input), sum(weight)
  FROM unnest(digests, sqlstates, messages, inputs, weights) u(digest, sqlstate, message, input, weight) GROUP BY digest
  ON CONFLICT (stream, digest) DO UPDATE SET copies = e.copies + excluded.copies;
  WITH gone AS (DELETE FROM domino_private.errors WHERE stream = target AND digest = ANY (digests) AND copies <= 0 RETURNING copies)
  SELECT min(copies) INTO least_copies FROM gone;
  IF least_copies < 0 THEN RAISE SQLSTATE 'DM405' USING MESSAGE = 'an error was retracted that no row had raised'; END IF;
END $$;

-- Of several states of one group, the last counts.
CREATE OR REPLACE FUNCTION domino_private.put_groups(target bigint, aggregates bigint[], keys bytea[], states bytea[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO domino_private.groups
  SELECT DISTINCT ON (aggregate, key) target, aggregate, sha256(key), key, state
  FROM unnest(aggregates, keys, states) WITH ORDINALITY u(aggregate, key, state, place) ORDER BY aggregate, key, place DESC
  ON CONFLICT (stream, aggregate, digest) DO UPDATE SET state = excluded.state;
END $$;
