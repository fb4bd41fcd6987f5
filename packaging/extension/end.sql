  $install$;

  -- The extension keeps no members. So a dump, an upgrade by domino init and domino uninstall are the same however it was installed.
  FOR member IN
    SELECT o.type, o.identity FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) o
    WHERE d.deptype = 'e' AND d.refobjid = (SELECT oid FROM pg_extension WHERE extname = 'domino')
      AND NOT EXISTS (SELECT FROM pg_depend i WHERE (i.classid, i.objid, i.deptype) = (d.classid, d.objid, 'i'))
  LOOP
    EXECUTE format('ALTER EXTENSION domino DROP %s %s', member.type, member.identity);
  END LOOP;
END $extension$;
