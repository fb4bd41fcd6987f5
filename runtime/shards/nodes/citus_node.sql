-- What each node of Citus gets: the list of the tables whose shards it publishes, and a trigger for their new shards.
CREATE SCHEMA IF NOT EXISTS domino_shards;

CREATE TABLE IF NOT EXISTS domino_shards.followed (
  shell regclass,
  publication name,
  lapses integer NOT NULL DEFAULT 0,  -- How often a shard of this node was found outside the publication.
  PRIMARY KEY (shell, publication)
);

-- Without its schema.
CREATE OR REPLACE FUNCTION domino_shards.name_of(shell regclass, shard bigint) RETURNS name
LANGUAGE sql STABLE RETURN (SELECT parts[cardinality(parts)] FROM parse_ident(shard_name(shell, shard)) parts);

-- The shards that lack a publication. They go by their names, for the catalogs do not know one while it is being filled.
-- Those of a partitioned table bring their partitions along.
CREATE OR REPLACE VIEW domino_shards.missing AS
  SELECT c.oid::regclass AS shard, shell, publication, EXISTS (
    SELECT FROM pg_dist_placement JOIN pg_dist_local_group USING (groupid) WHERE shardid = number) AS is_placed
  FROM domino_shards.followed JOIN pg_class s ON s.oid = shell JOIN pg_dist_partition ON logicalrelid = shell
    JOIN pg_class c ON c.relnamespace = s.relnamespace AND c.relname >= left(s.relname, 8)::name AND c.relname < (left(s.relname, 8) || chr(1114111))::name,
    CAST(substring(c.relname FROM '_([1-9][0-9]{5,17})$') AS bigint) number
  WHERE CASE WHEN c.relkind IN ('r', 'p') AND number >= 102008 AND c.oid NOT IN (SELECT logicalrelid FROM pg_dist_partition)
             THEN c.relname = domino_shards.name_of(shell, number) END
    AND NOT EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = c.oid AND pubname = publication);

CREATE OR REPLACE FUNCTION domino_shards.on_create() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET citus.enable_ddl_propagation = off SET citus.override_table_visibility = off SET citus.show_shards_for_app_name_prefixes = '*'
SET domino.following = on AS $$
DECLARE
  made record;
BEGIN
  FOR made IN SELECT * FROM domino_shards.missing WHERE shard IN (
      SELECT objid FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_class'::regclass AND object_identity ~ '[0-9]{6}"?$') LOOP
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE %s', made.publication, made.shard);
  END LOOP;
END $$;

DROP EVENT TRIGGER IF EXISTS domino_shards;
CREATE EVENT TRIGGER domino_shards ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION domino_shards.on_create();
ALTER EVENT TRIGGER domino_shards ENABLE ALWAYS;
