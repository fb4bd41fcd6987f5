#include "runtime/postgres/endpoint.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <libpq-fe.h>

#include <map>

namespace domino::pg {
namespace {

/// It frees `all`.
std::string printOptions(PQconninfoOption* all, const std::map<std::string, std::string>& replaced) {
  if (all == nullptr) throw std::bad_alloc();
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> owner(all, PQconninfoFree);
  std::string conninfo;
  for (const PQconninfoOption* option = all; option->keyword; ++option) {
    const auto found = replaced.find(option->keyword);
    const char* value = found == replaced.end() ? option->val : found->second.c_str();
    if (value == nullptr || std::string_view(option->keyword) == "fallback_application_name") continue;
    conninfo +=
        fmt::format("{}='{}' ", option->keyword, absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"'", "\\'"}}));
  }
  return conninfo;
}

}  // namespace

Connection Endpoint::connect(ConnectOptions options) const {
  options.sockets = sockets.get();
  options.timeout = std::chrono::seconds(5);
  Connection connection(conninfo, options);
  useOwnSettings(connection);
  return connection;
}

void useOwnSettings(Connection& connection) {
  connection.executeWithin(kLongestSilence, R"(
      SET search_path = pg_catalog, pg_temp; SET statement_timeout = 0; SET lock_timeout = 0;
      SELECT set_config(name, '0', false) FROM concat('transaction_timeout') name
      WHERE current_setting(name, true) <> '0';
      SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0;
      SET default_transaction_isolation = 'read committed'; SET default_transaction_read_only = off;
      SET standard_conforming_strings = on; SET quote_all_identifiers = off; SET transform_null_equals = off;
      SET array_nulls = on; SET xmloption = content; SET extra_float_digits = 1; SET DateStyle = ISO;
      SET IntervalStyle = postgres; SET jit = off; SET client_min_messages = warning;
      -- So that the server ends the session soon after our process or our machine has gone.
      SET client_connection_check_interval = 500;
      SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3)");
  connection.backendPid();
}

void preferBuiltIns(Connection& connection) {
  connection.execute(
      "SELECT pg_catalog.set_config('search_path',"
      " pg_catalog.concat('pg_catalog, ', pg_catalog.current_setting('search_path')), false)"
      " WHERE pg_catalog.textne(pg_catalog.current_setting('search_path'), '')");
}

std::string conninfoOfHost(const Connection& connection) {
  PGconn* handle = connection.handle();
  return printOptions(PQconninfo(handle),
                      {{"host", PQhost(handle)}, {"hostaddr", PQhostaddr(handle)}, {"port", PQport(handle)}});
}

std::string conninfoWith(const std::string& conninfo, const std::map<std::string, std::string>& options) {
  return printOptions(PQconninfoParse(conninfo.c_str(), nullptr), options);
}

// The process that the server names at the start proves nothing, for some proxies make that number up.
bool isPooled(const Endpoint& endpoint, Connection& connection) {
  const auto ask = [](Connection& one, const std::string& first) {
    return one.executeWithin(kLongestSilence, first + "SELECT pg_catalog.pg_backend_pid()").integer(0, 0);
  };
  const int64_t before = ask(connection, "");
  if (before == PQbackendPID(connection.handle())) return false;
  // A pooler gives the other the session that was just free, or goes on to another for the next statement.
  Connection other(endpoint.conninfo, {.sockets = endpoint.sockets.get()});
  return ask(other, "BEGIN; ") == before || ask(connection, "") != before;
}

}  // namespace domino::pg
