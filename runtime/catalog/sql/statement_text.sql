-- A stream's definition as a statement, with the names that things have now.

-- Puts STREAMING back into a query as the server prints it, with every name qualified. `modes` has a letter for each
-- mention of each relation.
CREATE OR REPLACE FUNCTION domino_private.with_streaming(query text, relations text[], modes text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  tokens text[] := ARRAY(
    SELECT token[1] FROM regexp_matches(query,
      $re$\s*(?:'(?:[^']|'')*'|(?:"[^"]*"|[^\s!-#%-\-/:-@[-^`{-~])+|\S)$re$, 'g') token);
  in_from boolean[] := '{false}';  -- For each open parenthesis, the innermost first.
  item integer;                    -- The token at which the next item of FROM begins, if one does.
  word text;
  place integer;
BEGIN
  FOR i IN 1 .. cardinality(tokens) LOOP
    word := ltrim(tokens[i], E' \n');
    place := CASE WHEN item IS NOT NULL AND tokens[i + 1] IS DISTINCT FROM '(' THEN array_position(relations, word) END;
    IF place IS NOT NULL THEN
      tokens[item] := regexp_replace(tokens[item], E'^\\s*', E'\\&' || CASE left(modes[place], 1) WHEN 'A' THEN 'STREAMING '
        WHEN 'I' THEN 'STREAMING INSERT ' WHEN 'U' THEN 'STREAMING UPDATE ' WHEN 'D' THEN 'STREAMING DELETE ' ELSE '' END);
      IF length(modes[place]) > 1 THEN modes[place] := substr(modes[place], 2); END IF;
    END IF;
    -- The FROM of a clause begins a line, unlike that of EXTRACT.
    IF word = 'FROM' AND tokens[i] LIKE E'\n%' THEN
      in_from[1] := true;
      item := i + 1;
    ELSIF word = 'JOIN' OR (word = ',' AND in_from[1]) THEN
      item := i + 1;
    ELSIF word = '(' THEN
      in_from := false || in_from;
      item := item + 1;
    ELSIF word <> 'ONLY' THEN
      item := NULL;
      IF word = ')' THEN in_from := in_from[2:]; END IF;
      IF word IN ('SELECT', 'WHERE', 'GROUP', 'HAVING', 'WINDOW', 'ORDER', 'UNION', 'INTERSECT', 'EXCEPT') THEN
        in_from[1] := false;
      END IF;
    END IF;
  END LOOP;
  RETURN array_to_string(tokens, '');
END $$;

-- A view's query, which reads back as the same under any settings. The server prints two things that do not: a plain
-- string with a backslash, and the marks of CYCLE, with casts where its grammar takes only constants.
CREATE OR REPLACE FUNCTION domino_private.query_text(view regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET DateStyle = ISO SET IntervalStyle = postgres
SET extra_float_digits = 1 SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
  SELECT regexp_replace(
    string_agg(CASE WHEN starts_with(piece[1], '''') AND strpos(piece[1], chr(92)) > 0
                 THEN 'E' || replace(piece[1], chr(92), repeat(chr(92), 2)) ELSE piece[1] END, '' ORDER BY place),
    $re$ TO (E?'(?:[^']|'')*')::([^']+) DEFAULT (E?'(?:[^']|'')*')::\2 USING $re$, $to$ TO \2 \1 DEFAULT \2 \3 USING $to$, 'g')
  FROM regexp_matches(btrim(pg_get_viewdef(view), ' ;'), $re$'(?:[^']|'')*'|"[^"]*"|[^'"]+$re$, 'g')
    WITH ORDINALITY pieces(piece, place)
$$;

CREATE OR REPLACE FUNCTION domino_private.name_list(names jsonb) RETURNS text
LANGUAGE sql IMMUTABLE RETURN (SELECT '(' || string_agg(quote_ident(name), ', ') || ')' FROM jsonb_array_elements_text(names) name);

-- The part that decides the stream's rows. Two streams with the same are the same stream.
CREATE OR REPLACE FUNCTION domino_private.meaning_text(stream domino_private.streams, printed text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
  SELECT concat(E'AS (\n ', domino_private.with_streaming(printed, relations, modes),
    CASE WHEN stream.recipe -> 'with_data' = 'false' THEN E'\n  WITH NO DATA' END, E'\n)',
    ' PRIMARY KEY ' || domino_private.name_list(stream.recipe -> 'primary_key'),
    ' DISTRIBUTED BY ' || domino_private.name_list(stream.recipe -> 'distributed_by'))
  FROM (SELECT array_agg(relation::text), array_agg(modes) FROM domino_private.readings r
        WHERE r.stream = $1.id AND modes IS NOT NULL) mentions(relations, modes)
$$;

CREATE OR REPLACE FUNCTION domino_private.statement_text(stream domino_private.streams) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres SET quote_all_identifiers = off AS $$
  SELECT concat('CREATE STREAM ', stream.relation, ' ', domino_private.meaning_text(stream, domino_private.query_text(stream.query)),
    ' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = relam AND amname <> 'heap'),
    ' PARTITION BY ' || pg_get_partkeydef(oid),
    ' WITH (', concat_ws(', ', 'dialect = ' || stream.dialect, 'on_error = ' || nullif(stream.on_error, 'fail'),
      'on_purge = ' || nullif(stream.recipe ->> 'on_purge', 'retract'),
      'stream_group = ' || quote_ident(stream.stream_group),
      'clock = ' || quote_literal(nullif(stream.clock_period, '1 minute')),
      (SELECT string_agg(format('%I = %L', option_name, option_value), ', ') FROM pg_options_to_table(reloptions))), ')')
  FROM pg_class WHERE oid = stream.relation
$$;

-- Printing locks the tables. So it neither waits for a lock nor keeps one, and else gives what was last printed.
CREATE OR REPLACE FUNCTION domino._definition(target bigint) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '1ms' AS $$
DECLARE
  one domino_private.streams := (SELECT s FROM domino_private.streams s WHERE id = target);
  printed text := one.definition;
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = one.query) THEN printed := domino_private.statement_text(one); END IF;
  RAISE lock_not_available;
EXCEPTION WHEN lock_not_available THEN
  RETURN printed;
END $$;
