#include "runtime/statements/context.h"

#include <fmt/format.h>

#include <thread>

#include "ir/print.h"
#include "runtime/catalog/plans.h"
#include "runtime/catalog/rights.h"
#include "runtime/server/errors.h"
#include "runtime/server/service_connection.h"

namespace domino::statements {

void Context::transact(const std::function<void(pg::Connection&)>& work) const {
  for (int attempt = 0;; ++attempt) {
    try {
      const auto connection = resources.catalog.acquire();
      pg::Transaction transaction(*connection, server::kBeginBriefly);
      work(*connection);
      transaction.commit();
      return;
    } catch (const pg::Error& error) {
      // After any other passing error, the outcome may be unknown.
      if (!server::isLockWait(error)) throw;
    }
    backOff(attempt);
  }
}

void Context::backOff(int attempt) const {
  if (resources.stopping.stop_requested()) throw Interrupted();
  std::this_thread::sleep_for(delayAfter(attempt));
}

void Context::notice(pg::Connection& connection, const std::string& text) const {
  catalog::addNotice(connection, request.id, text);
}

std::string quote(const frontend::QualifiedName& name) {
  return (name.schema.empty() ? "" : pg::quoteIdentifier(name.schema) + ".") + pg::quoteIdentifier(name.name);
}

void requireOwner(const Context& context, pg::Connection& connection, kernel::Oid table,
                  const std::string& name) {
  const pg::Result isOwner =
      connection.query("SELECT pg_has_role($2::name, relowner, 'USAGE') FROM pg_class WHERE oid = $1",
                       {table, context.request.role});
  if (isOwner.rows() == 0) throw server::StreamDropped();
  if (!isOwner.boolean(0, 0)) throw pg::Error(fmt::format("must be owner of stream {}", name), "42501");
}

std::optional<Target> findTarget(const Context& context, const frontend::QualifiedName& name, Right right) {
  std::optional<Target> target;
  context.transact([&](pg::Connection& connection) {
    std::optional<catalog::AsCaller> caller(std::in_place, connection, context.request);
    const pg::Result named =
        connection.query("SELECT r::pg_catalog.oid, r FROM pg_catalog.to_regclass($1) r", {quote(name)});
    if (named.isNull(0, 0)) return;
    caller.reset();

    const auto found = catalog::findStreamByTable(connection, static_cast<kernel::Oid>(named.integer(0, 0)));
    if (!found) throw pg::Error(fmt::format("{} is not a stream", named.view(0, 1)), "42809");
    target = {found->id, found->isDedicated, named.text(0, 1), found->hasHistory};
    if (right == Right::Owner) requireOwner(context, connection, found->table, target->name);
    if (right == Right::Reader)
      catalog::requireFullRead(connection, context.request.role, catalog::readUses(connection, target->id));
  });
  return target;
}

Target requireTarget(const Context& context, const frontend::QualifiedName& name, Right right) {
  if (std::optional<Target> target = findTarget(context, name, right)) return *target;
  throw pg::Error(
      fmt::format("stream \"{}{}\" does not exist", name.schema.empty() ? "" : name.schema + ".", name.name),
      "42P01", "", "domino.streams lists the streams.");
}

bool hasOnlyPurgedHistory(const Context& context, const Target& target) {
  const auto stored = catalog::readStream(*context.resources.catalog.acquire(), target.id);
  return stored && !stored->plan.empty() && !ir::planFromJson(stored->plan).hasHistory;
}

stream::command::Reply send(const Context& context, const Target& target, stream::command::Command command) {
  stream::command::Reply reply;
  hidingValues(context, target, [&] {
    reply = context.registry.open(target.id, target.isDedicated)->execute(std::move(command));
  });
  return reply;
}

void hidingValues(const Context& context, const Target& target, const std::function<void()>& work) {
  try {
    work();
  } catch (const pg::Error& error) {
    if (server::isTransient(error)) throw;
    const catalog::Failure failure = server::asFailure(error);
    if (!failure.withValues) throw;
    if (catalog::maySeeValues(*context.resources.catalog.acquire(), context.request.role, target.id)) throw;
    throw pg::Error(failure.summary, error.sqlState);
  }
}

}  // namespace domino::statements
