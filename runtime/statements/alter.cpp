// ALTER STREAM.
#include <fmt/core.h>

#include "runtime/catalog/clocks.h"
#include "runtime/catalog/rights.h"
#include "runtime/server/errors.h"
#include "runtime/statements/grouping.h"
#include "runtime/system/retry.h"

namespace domino::statements {

namespace {

using Action = frontend::AlterStream::Action;

void alterTable(const Context& context, pg::Connection& connection, const Target& target,
                const std::string& action) {
  const auto record =
      catalog::lockStream(connection, target.id) ? catalog::findStream(connection, target.id) : std::nullopt;
  if (!record || record->name.empty()) throw server::StreamDropped();
  std::string role = context.request.role;
  if (!catalog::AsCaller(connection, context.request).hasRole())
    role = catalog::ownerOf(connection, record->table);
  catalog::executeAs(connection, role, {}, fmt::format("ALTER TABLE {} {}", record->name, action));
}

void setPaused(const Context& context, const Target& target, bool isPaused) {
  using namespace stream::command;
  send(context, target, isPaused ? Command(Pause{}) : Resume{context.request.id});
}

void rename(const Context& context, const frontend::AlterStream& statement) {
  if (context.request.applied) return;
  const Target target = requireTarget(context, statement.name, Right::Owner);
  context.transact([&](pg::Connection& connection) {
    alterTable(context, connection, target, "RENAME TO " + pg::quoteIdentifier(statement.newName));
    if (const auto stored = catalog::readStream(connection, target.id); stored && stored->record.query != 0)
      catalog::adoptQuery(connection, target.id, stored->record.query, statement.newName);
    catalog::markApplied(connection, context.request.id);
  });
  if (const auto running = context.registry.find(target.id)) running->reload();
}

void set(const Context& context, const frontend::AlterStream& statement) {
  const Options options(statement.options);
  if (options.dialect) {
    throw pg::Error("the dialect of a stream cannot be changed", "0A000", "",
                    "It only says which queries CREATE STREAM accepts.");
  }
  if (options.onPurge)
    throw pg::Error("on_purge is part of a stream's definition", "0A000", "",
                    "Use CREATE OR REPLACE STREAM.");
  const Target target = requireTarget(context, statement.name, Right::Owner);
  // The draft has copied the options, and will take the stream's place.
  if (!catalog::draftsOf(*context.resources.catalog.acquire(), target.id).empty())
    throw TryAgain("the end of its replacement");
  setOptions(context, target, options);
  if (options.group) setGroup(context, target, *options.group);
  if (options.paused) setPaused(context, target, *options.paused);
}

}  // namespace

void setOptions(const Context& context, const Target& target, const Options& options) {
  if (options.storage.empty() && !options.onError && !options.clock) return;
  context.transact([&](pg::Connection& connection) {
    if (!options.storage.empty()) alterTable(context, connection, target, "SET " + options.storageSql());
    if (options.onError) catalog::setOnError(connection, target.id, *options.onError);
    if (options.clock) catalog::setClockPeriod(connection, target.id, *options.clock);
    catalog::writeDefinition(connection, target.id);
  });
  context.registry.open(target.id, target.isDedicated)->reload();
}

void alter(const Context& context, const frontend::AlterStream& statement) {
  switch (statement.action) {
    case Action::Rename:
      return rename(context, statement);
    case Action::Set:
      return set(context, statement);
    case Action::Pause:
    case Action::Resume:
      return setPaused(context, requireTarget(context, statement.name, Right::Reader),
                       statement.action == Action::Pause);
  }
}

}  // namespace domino::statements
