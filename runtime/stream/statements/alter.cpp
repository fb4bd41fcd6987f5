// ALTER STREAM.
#include <fmt/core.h>

#include "runtime/stream/statements/context.h"

namespace domino::statements {

namespace {

using Action = frontend::AlterStream::Action;

void alterTable(const Context& context, pg::Connection& connection, const Target& target,
                const std::string& action) {
  const auto record = catalog::readStream(connection, target.id);
  if (!record) throw pg::Error("the stream was dropped", "42P01");
  std::string role = context.request.role;
  if (!catalog::AsCaller(connection, context.request).hasRole())
    role = connection.query("SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = $1", {record->table})
               .text(0, 0);
  catalog::executeAs(connection, role, {}, fmt::format("ALTER TABLE {} {}", record->name, action));
}

void rename(const Context& context, const frontend::AlterStream& statement) {
  if (context.request.applied) return;
  const Target target = requireTarget(context, statement.name, Right::Owner);
  context.transact([&](pg::Connection& connection) {
    alterTable(context, connection, target, "RENAME TO " + pg::quoteIdentifier(statement.newName));
    connection.query(
        "SELECT domino_private.adopt_query(query, $2, id) FROM domino_private.streams WHERE id = $1 AND "
        "query IS NOT NULL",
        {target.id, statement.newName});
    catalog::markApplied(connection, context.request.id);
  });
  if (const auto running = context.roster.find(target.id)) running->reload();
}

void set(const Context& context, const frontend::AlterStream& statement) {
  const Options options(statement.options);
  if (options.dialect) {
    throw pg::Error("the dialect of a stream cannot be changed", "0A000", "",
                    "It only says which queries CREATE STREAM accepts.");
  }
  const Target target = requireTarget(context, statement.name, Right::Owner);
  context.transact([&](pg::Connection& connection) {
    if (!options.storage.empty()) alterTable(context, connection, target, "SET " + options.storageSql());
    if (options.onError) {
      connection.query("UPDATE domino_private.streams SET on_error = $2 WHERE id = $1",
                       {target.id, *options.onError});
    }
  });
  const auto running = context.roster.open(target.id, target.version);
  running->reload();
  if (options.paused) *options.paused ? running->pause() : running->resume(context.request.id);
}

}  // namespace

void alter(const Context& context, const frontend::AlterStream& statement) {
  if (statement.action == Action::Rename) return rename(context, statement);
  if (statement.action == Action::Set) return set(context, statement);
  const Target target = requireTarget(context, statement.name, Right::Reader);
  const auto running = context.roster.open(target.id, target.version);
  statement.action == Action::Pause ? running->pause() : running->resume(context.request.id);
}

}  // namespace domino::statements
