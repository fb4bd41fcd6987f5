// CREATE STREAM: the objects are made, and the backfill follows. That of a draft ends with the switch.
#include <fmt/core.h>

#include "runtime/server/errors.h"
#include "runtime/statements/creation.h"
#include "runtime/statements/grouping.h"

namespace domino::statements {
namespace {

/// Gives whether there may be a stream to fill.
bool makeObjects(const Context& context, const frontend::CreateStream& statement) {
  Created created;
  for (int attempt = 0;; ++attempt) {
    context.transact(
        [&](pg::Connection& connection) { created = createObjects(context, statement, connection); });
    if (!created.mustWait) break;
    context.backOff(attempt);
  }
  if (!created.overruled.empty())
    erase(context, {.streams = created.overruled, .cascade = true, .onlyDrafts = true});
  if (!created.unchanged) return true;
  const Options options(statement.options);
  setOptions(context, *created.unchanged, options);
  if (options.group) setGroup(context, *created.unchanged, *options.group);
  context.notice(*context.resources.catalog.acquire(),
                 fmt::format("stream \"{}\" already has this query, skipping", statement.name.name));
  return false;
}

stream::command::Replace replacementOf(const Context& context, const catalog::StreamListing& draft,
                                       bool discardsHistory) {
  const auto holdOld = [&context, draft](bool settles) -> std::shared_ptr<void> {
    const std::shared_ptr<stream::Stream> old = context.registry.find(draft.replaces);
    if (!old) throw server::StreamDropped();
    auto suspension = std::make_shared<stream::Stream::Suspension>(old);
    if (settles) old->execute(stream::command::Settle{});
    return suspension;
  };
  const auto findGroup = [&context, draft] {
    const std::shared_ptr<stream::Stream> old = context.registry.find(draft.replaces);
    return old ? old->group() : nullptr;
  };
  return {{{.request = context.request.id, .discardsHistory = discardsHistory}, holdOld, findGroup}};
}

void fill(const Context& context, const frontend::CreateStream& statement,
          const catalog::StreamListing& made) {
  const Target target{.id = made.id, .isDedicated = made.isDedicated};
  const bool isDraft = made.replaces != 0;
  const std::optional<std::string> group = Options(statement.options).group;
  try {
    if (isDraft) {
      send(context, target, replacementOf(context, made, statement.discardHistory));
    } else {
      stream::command::Backfill backfill{context.request.id};
      if (group && !group->empty())
        backfill.group = context.registry.open(made.id, made.isDedicated)->openGroup(*group);
      send(context, target, std::move(backfill));
      if (group) setGroup(context, target, *group);
    }
  } catch (const std::exception& error) {
    if (server::isTransient(error)) throw;
    erase(context, {.streams = {made.id},
                    .cascade = true,
                    .onlyDrafts = statement.orReplace && (isDraft || made.generation != 0)});
    throw;
  }
  if (!isDraft) return;
  // Nothing is left of the old stream in the catalog, so this only frees what it had.
  erase(context, {.streams = {made.replaces}, .onlyDrafts = true});
  Options storage(statement.options);
  storage.onError = storage.clock = std::nullopt;
  setOptions(context, target, storage);
  if (group) setGroup(context, target, *group);
}

}  // namespace

void create(const Context& context, const frontend::CreateStream& statement) {
  const bool applied = context.request.applied;
  if (!applied && !makeObjects(context, statement)) return;

  const auto made = catalog::findStreamByRequest(*context.resources.catalog.acquire(), context.request.id);
  if (!made) {
    if (applied || statement.orReplace)
      throw pg::Error("the stream failed or was dropped during its backfill", "42P01");
    return;
  }
  fill(context, statement, *made);
  context.transact([&](pg::Connection& connection) {
    catalog::forgetCreator(connection, made->id);
    catalog::finishRequest(connection, context.request.id, std::nullopt);
  });
}

}  // namespace domino::statements
