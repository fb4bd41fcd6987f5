DROP EVENT TRIGGER IF EXISTS domino_ddl;
DROP EVENT TRIGGER IF EXISTS domino_drop;
DROP EVENT TRIGGER IF EXISTS domino_rewrite;
CREATE EVENT TRIGGER domino_ddl ON ddl_command_end EXECUTE FUNCTION domino_private.on_ddl();
CREATE EVENT TRIGGER domino_drop ON sql_drop EXECUTE FUNCTION domino_private.on_ddl();
CREATE EVENT TRIGGER domino_rewrite ON table_rewrite EXECUTE FUNCTION domino_private.on_rewrite();
-- Otherwise session_replication_role = replica would skip them.
ALTER EVENT TRIGGER domino_ddl ENABLE ALWAYS;
ALTER EVENT TRIGGER domino_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER domino_rewrite ENABLE ALWAYS;
