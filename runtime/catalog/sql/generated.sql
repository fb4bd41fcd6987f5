-- The WAL may lack generated columns, so a stream computes them. That is right only while each stored value is
-- what its expression gives.

-- The streams that use a generated column of the table which one of these partitions generates in its own way.
CREATE OR REPLACE FUNCTION domino_private.generated_otherwise(root regclass, leaves oid[])
RETURNS TABLE (stream bigint, reason text) LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT n.stream, format('partition %s has another expression for generated column %I', own.adrelid::regclass, a.attname)
  FROM domino_private.dependencies n
    JOIN pg_attribute a ON (a.attrelid, a.attnum::text) = (n.object, n.name)
    JOIN pg_attrdef e ON (e.adrelid, e.adnum) = (a.attrelid, a.attnum)
    JOIN pg_attribute b ON b.attrelid = ANY (leaves) AND b.attname = a.attname
    JOIN pg_attrdef own ON (own.adrelid, own.adnum) = (b.attrelid, b.attnum)
  WHERE n.kind = 'column' AND n.object = root AND pg_get_expr(own.adbin, own.adrelid) <> pg_get_expr(e.adbin, e.adrelid)
$$;

-- The commands that raise an error if a stored value differs. They call users' functions, so the stream's owner
-- runs them. An expression of built-in functions alone needs none.
CREATE OR REPLACE FUNCTION domino_private.generation_checks(target bigint) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  reason text;
BEGIN
  SELECT o.reason INTO reason FROM domino_private.sources s,
    domino_private.generated_otherwise(relation, ARRAY(SELECT domino_private.leaves_of(relation)::oid)) o
  WHERE s.stream = target AND o.stream = target;
  IF FOUND THEN RAISE feature_not_supported USING MESSAGE = reason; END IF;

  RETURN QUERY SELECT format('DO %L', format(
    'BEGIN IF EXISTS (SELECT FROM %s WHERE %I::pg_catalog.text COLLATE pg_catalog."C" IS DISTINCT FROM (%s)::%s::pg_catalog.text)'
    ' THEN RAISE feature_not_supported USING MESSAGE = %L, HINT = %L; END IF; END',
    attrelid::regclass, attname, pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod),
    format('generated column %I of %s holds values that its expression no longer gives', attname, attrelid::regclass),
    format('UPDATE %s SET %I = DEFAULT computes them anew.', attrelid::regclass, attname)))
  FROM domino_private.dependencies JOIN pg_attribute ON (attrelid, attnum::text) = (object, name)
    JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
  WHERE stream = target AND kind = 'column' AND attgenerated = 's'
    AND EXISTS (SELECT FROM domino_private.dependencies WHERE stream = target AND stored);
END $$;
