-- What follows new routines, in a new installation too.
DO $$
DECLARE
  routine regprocedure;
BEGIN
  IF (SELECT routines IS NULL FROM domino_private.installation) THEN
    PERFORM domino_private.refuse_if_published('domino_private.streams', 'Domino''s own tables');
  END IF;
  -- Those that this transaction has not made anew are left over. Names with $ belong to streams.
  FOR routine IN SELECT oid FROM pg_proc
                 WHERE pronamespace = 'domino_private'::regnamespace AND age(xmin) > 0 AND strpos(proname, '$') = 0 LOOP
    EXECUTE format('DROP ROUTINE %s', routine);
  END LOOP;

  PERFORM domino_private.adopt_definitions();
  PERFORM domino_private.write_definition(id) FROM domino_private.streams;
  PERFORM domino_private.guard_table(part) FROM domino_private.streams, domino_private.tree_of(relation) part;
  PERFORM domino_private.guard_child(relation) FROM domino_private.streams;
  PERFORM domino_private.grant_query(query) FROM domino_private.streams JOIN pg_class ON oid = query;
  -- After a move, every stream is planned anew.
  IF domino_private.has_moved() THEN RETURN; END IF;
  PERFORM domino_private.note_dependencies(id) FROM domino_private.streams WHERE plan <> '';
END $$;
