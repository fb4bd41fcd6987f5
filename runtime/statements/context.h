// What the statements share.
#pragma once

#include <functional>

#include "frontend/statement.h"
#include "runtime/catalog/streams.h"
#include "runtime/statements/options.h"
#include "runtime/statements/statement.h"

namespace domino::statements {

struct Context {
  stream::Resources& resources;
  Registry& registry;
  const catalog::Request& request;

  /// Runs `work` in a transaction, again and again until it meets no passing obstacle, such as a lock.
  void transact(const std::function<void(pg::Connection&)>& work) const;
  /// Rests after that many failed attempts. Throws Interrupted if the service is stopping.
  void backOff(int attempt) const;
  void notice(pg::Connection& connection, const std::string& text) const;
};

/// A stream that a statement names.
struct Target {
  StreamId id;
  bool isDedicated;
  std::string name;  ///< As the caller would write it.
  bool hasHistory;
};

/// What the caller must be, besides an administrator.
enum class Right { Reader, Owner };

void requireOwner(const Context& context, pg::Connection& connection, kernel::Oid table,
                  const std::string& name);
/// Finds the stream by the caller's search_path, and checks the caller's right to it. Gives nothing if no
/// relation has that name.
std::optional<Target> findTarget(const Context& context, const frontend::QualifiedName& name, Right right);
Target requireTarget(const Context& context, const frontend::QualifiedName& name, Right right);

/// Whether it is its purged part and its present rows: it has on_purge = keep, and no dimension.
bool hasOnlyPurgedHistory(const Context& context, const Target& target);

/// An error of `work` shows values only to a caller who may read them.
void hidingValues(const Context& context, const Target& target, const std::function<void()>& work);
/// Sends the stream a command in that way, and waits for the reply.
stream::command::Reply send(const Context& context, const Target& target, stream::command::Command command);

std::string quote(const frontend::QualifiedName& name);

void create(const Context& context, const frontend::CreateStream& statement);
void drop(const Context& context, const frontend::DropStream& statement);
void alter(const Context& context, const frontend::AlterStream& statement);
/// Those that ALTER STREAM ... SET can change, but for `paused` and `stream_group`.
void setOptions(const Context& context, const Target& target, const Options& options);
void exportSnapshots(const Context& context);

/// Drops streams, each before those that it reads, in one transaction.
struct Erasure {
  std::vector<StreamId> streams;
  bool keepLastTable = false;
  bool cascade = false;
  bool endsRequest = false;
  bool onlyDrafts = false;  ///< One that has meanwhile taken its table stays.
};
void erase(const Context& context, const Erasure& erasure);

}  // namespace domino::statements
