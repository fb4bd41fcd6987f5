// The commands, one to a file. Each gives its exit status, or throws what main() prints before it exits
// with 1.
//
// A connection string follows libpq's conventions; if it is empty, the environment applies.
#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/service/options.h"

namespace domino::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kWrongUsage = 2;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct InitOptions {
  std::string db;
  std::string serviceRole;  ///< Empty leaves the catalog with its owner.
  std::string dialect;      ///< Empty leaves the default as it is.
};
int init(const InitOptions& options);

int uninstall(const std::string& db, std::chrono::microseconds timeout);

struct ServeOptions {
  service::ServiceOptions service;
  std::string logLevel = "info";
  std::string http;  ///< Empty for none.
};
int serve(ServeOptions options);

struct SqlInput {
  enum class Kind { File, Command };
  Kind kind;
  std::string text;  ///< The file `-` is standard input.
};
/// Without inputs it reads standard input, with a prompt if that is a terminal.
int sql(const std::string& db, const std::vector<SqlInput>& inputs);

int dev(const std::optional<std::string>& file);

struct StatusOptions {
  std::string db;
  bool json = false;
  bool watch = false;
  bool check = false;
  std::optional<std::chrono::microseconds> maxLag;
  std::chrono::microseconds interval = std::chrono::seconds(1);
};
int status(const StatusOptions& options);

struct VerifyOptions {
  std::string db;
  std::optional<std::string> stream;  ///< A name as in SQL.
  std::chrono::microseconds timeout = std::chrono::minutes(1);
  int rows = 20;  ///< How many differing rows of a stream are shown.
};
int verify(const VerifyOptions& options);

/// Without `withViews`, only the materialized ones.
int survey(const std::string& db, bool withViews);

int printTlog(const std::string& path);

}  // namespace domino::cli
