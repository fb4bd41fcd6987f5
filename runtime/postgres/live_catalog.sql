-- The queries that read a database's catalog, for PostgreSQL 15 and later. ir/cached_catalog.cpp reads their rows.
-- Each has one psql variable, the condition that chooses its rows, and runs with pg_catalog as the search path.
-- A list is joined by commas.

SELECT 'type', t.oid, n.nspname, t.typname, t.typtype, t.typcategory, t.typispreferred,
       CASE t.typtype
         WHEN 'r' THEN (SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)
         WHEN 'm' THEN (SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid)
         ELSE t.typbasetype
       END,
       t.typtypmod,
       (SELECT e.oid FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid),
       t.typarray,
       (SELECT rngmultitypid FROM pg_range WHERE rngtypid = t.oid),
       t.typcollation,
       t.typtype = 'p' OR (t.typsend::oid <> 0 AND t.typreceive::oid <> 0),
       -- cidr has no operator class of its own.
       CASE t.oid WHEN 'cidr'::regtype THEN 'inet'::regtype::oid ELSE t.oid END IN (
         SELECT c.opcintype
         FROM pg_opclass c JOIN pg_amproc p ON p.amprocfamily = c.opcfamily AND p.amproclefttype = c.opcintype
         WHERE c.opcdefault AND p.amprocnum = 4 AND p.amproc = 'btequalimage'::regproc),
       t.typnotnull OR (SELECT count(*) > 0 FROM pg_constraint WHERE t.typtype = 'd' AND contypid = t.oid),
       t.typmodin::oid <> 0,
       (SELECT bool_and(provolatile = 'i') FROM pg_proc WHERE oid IN (t.typinput::oid, t.typoutput::oid)),
       (SELECT (SELECT extname FROM pg_extension WHERE oid = refobjid) FROM pg_depend
        WHERE t.oid >= 16384 AND classid = 'pg_type'::regclass AND objid = t.oid AND deptype = 'e'),
       t.oid >= 16384 AND (
         t.oid IN (SELECT opcintype FROM pg_opclass WHERE opcdefault)
         OR (SELECT rngcollation <> 0 OR NOT opcdefault FROM pg_range JOIN pg_opclass c ON c.oid = rngsubopc WHERE rngtypid = t.oid))
FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.typisdefined AND :types
ORDER BY t.oid;

SELECT 'label', t.oid, row_number() OVER (PARTITION BY t.oid ORDER BY e.enumsortorder), e.enumlabel
FROM pg_type t JOIN pg_enum e ON e.enumtypid = t.oid
WHERE :labels
ORDER BY t.oid, e.enumsortorder;

SELECT 'cast', castsource, casttarget, castcontext, castmethod, castfunc
FROM pg_cast
WHERE :casts
ORDER BY castsource, casttarget;

SELECT 'operator', o.oid, n.nspname, o.oprname, o.oprleft, o.oprright, o.oprcode::oid,
       o.oid IN (SELECT a.amopopr
                 FROM pg_amop a JOIN pg_opclass c ON c.opcfamily = a.amopfamily
                 WHERE a.amopmethod = 403 /* btree */ AND a.amopstrategy = 3 AND c.opcdefault)
FROM pg_operator o JOIN pg_namespace n ON n.oid = o.oprnamespace
WHERE o.oprcode::oid <> 0 AND :operators
ORDER BY o.oid;

SELECT 'function', p.oid, n.nspname, p.proname, extension, p.prokind,
       -- Every aggregate is marked immutable. The letters sort from the best to the worst. A function that takes the
       -- state as `internal` cannot be called in SQL, so extensions leave it unmarked, which means volatile.
       CASE WHEN p.prokind = 'a' AND p.oid >= 16384 THEN (
         SELECT max(CASE WHEN f.provolatile = 'v' AND aggtranstype = 'internal'::regtype THEN 'i' ELSE f.provolatile::text END)
         FROM pg_aggregate JOIN pg_proc f ON f.oid IN (aggtransfn::oid, aggfinalfn::oid)
         WHERE aggfnoid = p.oid) ELSE p.provolatile::text END,
       p.proisstrict, p.proretset, p.prorettype, array_to_string(p.proargtypes, ','),
       p.provariadic, p.pronargdefaults,
       p.proargdefaults::text ~ '\{(SQLVALUEFUNCTION|COERCEVIAIO) ' OR (
         SELECT bool_or((SELECT provolatile <> 'i' FROM pg_proc WHERE oid = called[1]::oid))
         FROM regexp_matches(p.proargdefaults::text, 'funcid ([0-9]+)', 'g') called),
       (SELECT string_agg(replace(name, ',', ' '), ',' ORDER BY place)
        FROM unnest(p.proargnames) WITH ORDINALITY a(name, place)
        WHERE coalesce(p.proargmodes[place], 'i') IN ('i', 'b', 'v')),
       p.oid >= 16384 AND p.prolang = 14 /* sql */ AND p.prokind = 'f' AND (extension IS NULL OR p.provolatile <> 'i'),
       outputs.types, outputs.names
FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace,
     LATERAL (SELECT (SELECT (SELECT extname FROM pg_extension WHERE oid = refobjid) FROM pg_depend
                      WHERE p.oid >= 16384 AND classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')) e(extension),
     LATERAL (SELECT string_agg(type::text, ',' ORDER BY place), string_agg(replace(coalesce(name, ''), ',', ' '), ',' ORDER BY place)
              FROM unnest(p.proallargtypes, p.proargmodes, p.proargnames) WITH ORDINALITY a(type, mode, name, place)
              WHERE mode IN ('o', 'b', 't')) outputs(types, names)
WHERE :functions
ORDER BY p.oid;

-- Columns that not every version has are read through JSON.
SELECT 'collation', c.oid, n.nspname, c.collname, provider,
       CASE provider WHEN 'c' THEN coalesce(j ->> 'collcollate', j ->> 'datcollate')
         ELSE coalesce(j ->> 'colllocale', j ->> 'colliculocale', j ->> 'datlocale', j ->> 'daticulocale')
       END,
       coalesce(j ->> 'collctype', j ->> 'datctype'),
       coalesce(j ->> 'collicurules', j ->> 'daticurules'),
       CASE c.collprovider WHEN 'd' THEN pg_database_collation_actual_version(d.oid)
         ELSE pg_collation_actual_version(c.oid)
       END,
       c.collisdeterministic
FROM pg_collation c JOIN pg_namespace n ON n.oid = c.collnamespace, pg_database d,
     LATERAL (SELECT CASE c.collprovider WHEN 'd' THEN to_jsonb(d.*) ELSE to_jsonb(c.*) END,
                     CASE c.collprovider WHEN 'd' THEN d.datlocprovider ELSE c.collprovider END) s(j, provider)
WHERE d.datname = current_database() AND c.collencoding IN (-1, d.encoding) AND :collations
ORDER BY c.oid;

SELECT 'table', c.oid, n.nspname, c.relname, c.relkind,
       CASE WHEN tree.unlogged THEN 'u' ELSE c.relpersistence END,
       c.relkind <> 'p' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
       c.reltype, array_to_string(k.conkey, ','), k.condeferrable,
       coalesce(tree.tuples, 1000)::bigint
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
     LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p',
     LATERAL (WITH RECURSIVE member(oid) AS (
                SELECT c.oid
                UNION ALL
                SELECT inhrelid FROM member JOIN pg_inherits ON inhparent = member.oid WHERE c.relkind = 'p')
              SELECT bool_or(m.relpersistence = 'u'),
                     sum(m.reltuples) FILTER (WHERE m.relkind <> 'p' AND m.reltuples > 0)
              FROM pg_class m WHERE m.oid = ANY (ARRAY(SELECT oid FROM member))) tree(unlogged, tuples)
WHERE :tables;

SELECT 'attribute', c.oid, c.reltype, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attcollation, a.attnotnull,
       (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
        WHERE a.attgenerated <> '' AND adrelid = c.oid AND adnum = a.attnum)
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
WHERE a.attnum > 0 AND NOT a.attisdropped AND :attributes
ORDER BY c.oid, a.attnum;
