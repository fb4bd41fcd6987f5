#include "runtime/postgres/connect.h"

#include <libpq-fe.h>

#include <cstdlib>

namespace domino::pg {

// libpq and the server quote what they cannot understand, and that may be a password.
void requireWellFormed(const std::string& conninfo) {
  // With a colon and then an @, it is rather a URI with a slip in its first characters.
  const bool isDatabaseName = conninfo.find('=') == std::string::npos &&
                              conninfo.find("://") == std::string::npos &&
                              conninfo.find('@', conninfo.find(':')) == std::string::npos;
  if (isDatabaseName) return;
  PQconninfoOption* parsed = PQconninfoParse(conninfo.c_str(), nullptr);
  if (!parsed) {
    throw Error("the connection string is not valid", "22023", {},
                "Write \"host=HOST dbname=NAME user=USER\" or \"postgresql://USER@HOST/NAME\".");
  }
  PQconninfoFree(parsed);
}

std::string optionIn(const std::string& conninfo, std::string_view keyword) {
  const std::unique_ptr<PQconninfoOption[], decltype(&PQconninfoFree)> options(
      PQconninfoParse(conninfo.c_str(), nullptr), PQconninfoFree);
  if (!options) return keyword == "dbname" ? conninfo : "";
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->keyword == keyword && option->val != nullptr) return option->val;
  }
  return "";
}

PGconn* connect(const std::string& conninfo, const ConnectOptions& options) {
  requireWellFormed(conninfo);
  std::vector<const char*> keys;
  std::vector<const char*> values;
  auto set = [&](const char* key, const char* value) {
    keys.push_back(key);
    values.push_back(value);
  };
  const std::string timeout = std::to_string(options.timeout.count());
  // The connection string overrides what stands before it, and yields to what stands after.
  if (!std::getenv("PGCONNECT_TIMEOUT")) set("connect_timeout", timeout.c_str());
  set("keepalives_idle", "15");
  set("keepalives_interval", "5");
  set("keepalives_count", "3");
  set("fallback_application_name", options.applicationName.c_str());
  set("dbname", conninfo.c_str());
  set("client_encoding", "UTF8");
  if (options.replication) set("replication", "database");  // A pooler refuses the parameter, even as false.
  set(nullptr, nullptr);
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

}  // namespace domino::pg
