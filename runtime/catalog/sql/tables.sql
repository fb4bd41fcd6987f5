-- The catalog's tables, in the present format. Every table has a key, so that an application's FOR ALL TABLES publication
-- cannot make our own updates fail. Relations are named by regclass, which survives a dump and an upgrade.

CREATE SCHEMA domino_private;  -- Nobody but the service has USAGE on it.
CREATE SCHEMA domino_queries;  -- What a stream's owner must be able to name, and each stream's query as a view.

-- A dump of the schema alone lacks its row, and has the defaults.
CREATE TABLE domino_private.installation (
  format integer NOT NULL DEFAULT 3,
  singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
  id uuid NOT NULL DEFAULT pg_catalog.gen_random_uuid(),
  disconnected oid,  -- The database's, from domino.disconnect on. So a copy of it is served.
  routines text,  -- A digest of the SQL that was last installed.
  dialect text NOT NULL DEFAULT 'standard'  -- Unless the statement or domino.dialect says otherwise.
);

-- One row for each replication slot: the shared one (0), and one for each version 1 stream.
CREATE TABLE domino_private.feeds (
  stream bigint PRIMARY KEY,
  -- Names one unbroken run of the slot. It changes before the slot is made anew.
  epoch bigint NOT NULL,
  -- The server, database and catalog that the plans' OIDs belong to.
  origin text NOT NULL
);

CREATE TABLE domino_private.streams (
  id bigserial PRIMARY KEY,
  relation regclass NOT NULL UNIQUE,
  shape text NOT NULL,  -- The table's columns.
  owner oid NOT NULL,   -- Whom the sink's functions run as. A dump must load where there is no such role.
  query regclass,       -- The view; NULL once CASCADE has dropped it.
  definition text NOT NULL,  -- As it was last printed.
  dialect text NOT NULL,
  version integer NOT NULL,
  on_error text NOT NULL,
  plan text NOT NULL,  -- Empty until a stream that came from a dump of the schema is planned.
  has_history boolean NOT NULL,
  aggregates boolean NOT NULL,
  types oid[] NOT NULL,  -- Those of the plan's columns that are not built in.
  -- The plan is out of date while these differ.
  revision integer NOT NULL DEFAULT 0,
  planned_revision integer NOT NULL DEFAULT 0,
  state text NOT NULL CHECK (state IN ('running', 'paused', 'failed')),
  building boolean NOT NULL,
  last_error text,  -- It shows no row's values.
  -- Its tables are no longer followed, so only a rebuild can start it again.
  severed boolean NOT NULL DEFAULT false,
  -- False promises that the slot was never confirmed past a change that this insert-only stream still needs.
  behind boolean NOT NULL DEFAULT true,
  request bigint,  -- The CREATE STREAM that is still waiting for it.
  full_error text,  -- last_error with the values, if it left any out.
  calls_server boolean NOT NULL DEFAULT false,  -- The server computes some of its expressions.
  orders_text boolean NOT NULL DEFAULT false,   -- Its state is sorted by a collation.
  drifts bigint NOT NULL DEFAULT 0,
  partitions oid[] NOT NULL DEFAULT '{}',  -- Of its table, as last seen.
  purged boolean NOT NULL DEFAULT false,   -- One of them has left, and taken its rows along.
  old_sink boolean NOT NULL DEFAULT false,  -- An earlier release made the functions that write its table.
  failure text,  -- Why it has failed: see catalog::FailureReason.
  state_ids integer[] NOT NULL DEFAULT '{}',  -- Under which each operator's state is stored; empty for its place.
  reads_clock boolean NOT NULL DEFAULT false,
  clock_period interval NOT NULL DEFAULT '1 minute',  -- For a plan that recomputes rows at each move of its clock.
  recipe jsonb NOT NULL DEFAULT '{}',  -- What planning needs besides the view: see domino_private.recipe_of.
  -- Makes it a draft, which is built beside that stream. Its table is empty, and it then takes the other's.
  replaces bigint,
  can_widen boolean NOT NULL DEFAULT false,  -- Its history can follow domino.alter_source.
  widened boolean NOT NULL DEFAULT false,    -- It must, when it is next planned.
  -- The plan of its state, from then until that is converted.
  former_plan text,
  former_state_ids integer[],
  stream_group text,
  CONSTRAINT failure_has_reason CHECK ((state = 'failed') = (failure IS NOT NULL))
);
CREATE INDEX ON domino_private.streams (query);

CREATE TABLE domino_private.sources (
  stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
  relation regclass,
  modes text NOT NULL,  -- One letter for each mention in the query.
  retracts boolean NOT NULL,
  -- The ledger knows rows by the primary key, which had these columns; or, if by_values, by all their values.
  identity_key text,
  by_values boolean NOT NULL,
  -- A whole row, or a function's body that is a string, reads columns that the server lets anyone rewrite.
  unprotected boolean NOT NULL DEFAULT false,
  PRIMARY KEY (stream, relation)
);
CREATE INDEX ON domino_private.sources (relation);

-- Each use of a table, a view or a function in SQL. ir::Reading has the columns' meanings.
CREATE TABLE domino_private.readings (
  stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
  relation regclass,
  function oid,
  view regclass,
  acting_view regclass,
  acting_function oid,
  in_text boolean,
  modes text,  -- As in domino_private.sources, if the stream's own query names it.
  PRIMARY KEY (stream, relation, function, view, acting_view, acting_function, in_text)
);

-- What each stream's rows depend on besides its tables' rows. dependencies.sql has the columns' meanings.
CREATE TABLE domino_private.dependencies (
  stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
  kind text,
  object oid,
  name text,
  member text,
  digest text NOT NULL,
  stored boolean NOT NULL DEFAULT false,
  PRIMARY KEY (stream, kind, object, name, member)
);
CREATE INDEX ON domino_private.dependencies (object);

-- How far each stream table has come in each database that it reads. It changes in the same transaction as the table.
CREATE TABLE domino_private.progress (
  stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
  generation bigint NOT NULL DEFAULT 0,  -- Names the state that belongs to the table; 0 before the first build.
  epoch bigint NOT NULL DEFAULT 0,
  system_id text NOT NULL DEFAULT '',
  timeline integer NOT NULL DEFAULT 0,
  lsn pg_lsn NOT NULL DEFAULT '0/0',
  layouts text NOT NULL DEFAULT '',  -- The tables' columns and partitions at that position.
  source integer NOT NULL DEFAULT 0,  -- 0 is this database.
  clock bigint,  -- The table's, in microseconds since 2000. NULL if the stream reads none.
  last_commit timestamptz,  -- Of the last transaction that the table was written for, or when its backfill began.
  PRIMARY KEY (stream, source)
) WITH (fillfactor = 30);

CREATE TABLE domino_private.errors (
  stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
  digest bytea,
  sqlstate text NOT NULL,
  message text NOT NULL,
  input text NOT NULL,
  copies bigint NOT NULL,
  PRIMARY KEY (stream, digest)
);

-- What no table could give again: the groups of insert-only aggregates, and the purged parts of others.
CREATE TABLE domino_private.groups (
  stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
  aggregate integer,
  digest bytea,
  key bytea NOT NULL,
  state bytea NOT NULL,
  PRIMARY KEY (stream, aggregate, digest)
) WITH (fillfactor = 70);

-- The tables that are published for streams, as their readers were last told.
CREATE TABLE domino_private.tables (
  relation regclass PRIMARY KEY,
  retracts boolean NOT NULL,
  columns text NOT NULL,
  -- These tell of a rewrite that was over before anyone looked. NULL until they are first noted.
  storage text,
  column_versions jsonb,
  membership oid,  -- Likewise of a time out of the publication: its row in pg_publication_rel.
  is_citus boolean NOT NULL DEFAULT false
);

CREATE TABLE domino_private.leaves (
  relation regclass REFERENCES domino_private.tables ON DELETE CASCADE,
  leaf regclass,
  attachment text,  -- See domino_private.attachments_of. NULL until it is first noted.
  late boolean NOT NULL DEFAULT false,  -- It may have had changes before its readers were told of it.
  PRIMARY KEY (relation, leaf)
);
CREATE INDEX ON domino_private.leaves (leaf);

-- The other servers that streams read, and how far the cuts have come in each. It changes with the event of a cut.
CREATE TABLE domino_private.nodes (
  id serial PRIMARY KEY,
  server oid NOT NULL,           -- Its foreign server, or 0.
  citus_group integer NOT NULL,  -- Or -1.
  name text NOT NULL,
  epoch bigint NOT NULL DEFAULT 0,  -- Names one unbroken run of its slot; 0 for none.
  system_id text NOT NULL DEFAULT '',
  timeline integer NOT NULL DEFAULT 0,
  lsn pg_lsn NOT NULL DEFAULT '0/0',
  pending bigint[] NOT NULL DEFAULT '{}',  -- The transactions before that which no cut has.
  routes text NOT NULL DEFAULT ''
) WITH (fillfactor = 30);

-- What REPLICA IDENTITY FULL replaced.
CREATE TABLE domino_private.identities (
  leaf regclass PRIMARY KEY,
  previous "char" NOT NULL,
  previous_index name
);

-- Always empty: a row is inserted to stand at its place in the WAL, and deleted at once. Unlike a logical
-- message, which any role may emit, it cannot be forged.
CREATE TABLE domino_private.events (
  relation oid NOT NULL,
  kind text NOT NULL,
  payload bytea NOT NULL,
  id bigserial PRIMARY KEY
);

-- Empty outside of domino.alter_source: the streams whose views do not hold their tables, and what they held.
CREATE TABLE domino_private.loosened (
  stream bigint PRIMARY KEY,
  query text NOT NULL,
  relations jsonb NOT NULL,  -- By OID, the name of each that it reads.
  columns jsonb NOT NULL,    -- See domino_private.columns_in_use.
  names jsonb NOT NULL,      -- Of those columns.
  keys jsonb NOT NULL        -- By a table's OID, the columns of the key by which it knows its rows.
);

-- What the service reports. A row counts only while the service that wrote it is connected.
CREATE UNLOGGED TABLE domino_private.barriers (
  stream bigint PRIMARY KEY,  -- 0 for all.
  service integer NOT NULL,
  lsn pg_lsn NOT NULL
);

-- One row, with the number of the advisory lock that the service lets go when it next changes a barrier.
CREATE UNLOGGED TABLE domino_private.gate (
  number integer NOT NULL
);

CREATE UNLOGGED TABLE domino_private.reports (
  kind text,
  id bigint,
  service integer NOT NULL,
  figures jsonb NOT NULL,
  PRIMARY KEY (kind, id)
) WITH (fillfactor = 50);

-- When the service last knew that it had seen all of the server's WAL, or had reported otherwise, in
-- microseconds since 1970. Unlike a row, it is set without writing WAL.
CREATE UNLOGGED SEQUENCE domino_private.heartbeat;

-- The version of each part of PostgreSQL's catalog that was last followed.
CREATE UNLOGGED TABLE domino_private.looks (
  part text PRIMARY KEY,
  version text NOT NULL
);

CREATE TABLE domino_private.requests (
  id bigserial PRIMARY KEY,
  role name NOT NULL DEFAULT current_user,
  statement text NOT NULL,
  settings jsonb NOT NULL,
  session integer NOT NULL DEFAULT pg_catalog.pg_backend_pid(),
  transaction xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
  submitted timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
  state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'running', 'done', 'failed')),
  finished timestamptz,  -- Set with the statement's effect, so that it is never run twice.
  sqlstate text,
  message text,
  detail text,
  hint text,
  faults jsonb,  -- Of a refused definition: [{rule, message, hint, begin, end}], with offsets in bytes.
  notices text[] NOT NULL DEFAULT '{}',
  output text
);
CREATE INDEX ON domino_private.requests (id) WHERE state IN ('pending', 'running');

INSERT INTO domino_private.installation DEFAULT VALUES;
