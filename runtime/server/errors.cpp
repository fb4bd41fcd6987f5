#include "runtime/server/errors.h"

#include <algorithm>
#include <system_error>

#include "ir/lower.h"
#include "runtime/catalog/entry.h"
#include "runtime/state/database.h"

namespace domino::server {

namespace {

catalog::FailureReason reasonOf(const std::exception& error) {
  using enum catalog::FailureReason;
  if (is<server::Drift>(error)) return Drift;
  if (is<server::LatePartition>(error)) return LatePartition;
  return !is<RowFault>(error) && asSqlError(error).sqlState == "42501" ? Rights : Error;
}

}  // namespace

bool isLockWait(const pg::Error& error) {
  return error.sqlState == "55P03" || error.sqlState == "40P01";
}

bool isTransient(const std::exception& error) {
  if (is<RowFault>(error)) return false;
  if (const auto* server = dynamic_cast<const pg::Error*>(&error)) {
    return server->isTransient() || server->sqlState == catalog::kFenced;
  }
  return is<Interrupted, TryAgain, state::IoError, state::Corruption, std::system_error, std::bad_alloc>(
      error);
}

pg::Error asSqlError(const std::exception& error) {
  if (const auto* server = dynamic_cast<const pg::Error*>(&error)) return *server;
  if (const auto* unsupported = dynamic_cast<const ir::Unsupported*>(&error)) {
    return {error.what(), "0A000", "", unsupported->hint};
  }
  return {error.what(), "XX000"};
}

catalog::Failure asFailure(const std::exception& error) {
  const pg::Error sql = asSqlError(error);
  const std::string& state = sql.sqlState;
  const std::string message = sql.what();
  const auto isOf = [&](std::initializer_list<std::string_view> classes) {
    return std::ranges::any_of(classes, [&](std::string_view one) { return state.starts_with(one); });
  };
  std::string summary;
  if (isOf({"42501", "0A000", "55000"}) && !is<RowFault>(error)) {
    summary = pg::Error(message, state, "", sql.hint).full();
  } else if (isOf({"23", "08", "53", "57", "55P03", "40P01", "DM"})) {
    summary = message;  // It names only objects. The values are in the detail.
  } else if (isOf({"22"}) && !isOf({"22000", "22023"})) {
    // The server puts a value after a colon or in quotes, unless it is a number. Users' functions raise the
    // two general states, with any text.
    summary = message.substr(0, message.find_first_of(":\"0123456789"));
    summary.erase(summary.find_last_not_of(' ') + 1);
  } else if (sql.context.empty() && !is<RowFault>(error) && !isOf({"22", "54"})) {
    summary = sql.full();
  }
  if (summary.empty()) summary = "a row raised an error with SQLSTATE " + state;
  return {reasonOf(error), summary, summary == sql.full() ? std::nullopt : std::optional(sql.full())};
}

}  // namespace domino::server
