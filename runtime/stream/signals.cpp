#include "runtime/stream/signals.h"

#include <system_error>

#include "ir/lower.h"
#include "runtime/catalog/streams.h"
#include "runtime/state/database.h"

namespace domino::stream {

namespace {

template <typename... Kinds>
bool isOneOf(const std::exception& error) {
  return (dynamic_cast<const Kinds*>(&error) || ...);
}

}  // namespace

bool isLockWait(const pg::Error& error) {
  return error.sqlState == "55P03" || error.sqlState == "40P01";
}

bool isTransient(const std::exception& error) {
  if (isOneOf<RowFault>(error)) return false;
  if (const auto* server = dynamic_cast<const pg::Error*>(&error)) {
    return server->isTransient() || server->sqlState == catalog::kFenced;
  }
  return isOneOf<Interrupted, TryAgain, state::IoError, state::Corruption, std::system_error, std::bad_alloc>(
      error);
}

pg::Error asSqlError(const std::exception& error) {
  if (const auto* server = dynamic_cast<const pg::Error*>(&error)) return *server;
  if (const auto* unsupported = dynamic_cast<const ir::Unsupported*>(&error)) {
    return {error.what(), "0A000", "", unsupported->hint};
  }
  return {error.what(), "XX000"};
}

}  // namespace domino::stream
