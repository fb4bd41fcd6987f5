-- The steps from format 1, which tables.sql makes, to the present one. A new installation takes them too.
DO $$ BEGIN
  IF (SELECT format FROM domino_private.installation) >= 2 THEN RETURN; END IF;

  -- Parts of a stream's meaning that came after its plan, such as new enum labels. As rows of their own, they
  -- make no DDL wait for another.
  CREATE TABLE domino_private.added_meanings (
    stream bigint,
    key text,
    value jsonb NOT NULL,
    PRIMARY KEY (stream, key)
  );

  -- A row for each command that an event trigger may have judged without seeing every stream.
  CREATE TABLE domino_private.doubts (
    id bigserial PRIMARY KEY,
    of_tables boolean NOT NULL  -- Otherwise only of meanings.
  );

  -- What tells of a change that was over before anyone looked. NULL until it is first noted.
  ALTER TABLE domino_private.leaves ADD attachment text;
  ALTER TABLE domino_private.tables ADD storage text, ADD column_versions jsonb;

  UPDATE domino_private.installation SET format = 2;
END $$;
