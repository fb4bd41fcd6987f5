// A libpq connection and its results.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/postgres/socket.h"

struct pg_conn;
struct pg_result;

namespace domino::pg {

/// An error from the server, or a lost connection. what() is the primary message.
struct Error : std::runtime_error {
  Error(const std::string& message, std::string state, std::string more = {}, std::string wayOut = {})
      : std::runtime_error(message),
        sqlState(std::move(state)),
        detail(std::move(more)),
        hint(std::move(wayOut)) {}

  /// Whether the same request may succeed later: a lost connection, a shutdown, a lock timeout, a deadlock,
  /// a cancelled statement, a full disk, a server that is read-only.
  bool isTransient() const;
  /// The message, the detail and the hint.
  std::string full() const;

  std::string sqlState;  ///< 08006 if the connection failed.
  std::string detail;
  std::string hint;
  std::string context;  ///< The functions or the COPY line that the server was in.
  int position = 0;     ///< In the statement, in characters from 1; 0 if the error has no place.
};

/// A statement's parameter. It is text unless made by binary(), and NULL if made from std::nullopt.
struct Parameter {
  Parameter(std::nullopt_t) {}
  Parameter(std::string text) : value(std::move(text)) {}
  Parameter(std::string_view text) : value(text) {}
  Parameter(const char* text) : value(text) {}
  Parameter(std::optional<std::string> text) : value(std::move(text)) {}
  template <std::integral T>
  Parameter(T number) : value(std::to_string(number)) {}
  static Parameter binary(std::string bytes);

  std::optional<std::string> value;
  bool isBinary = false;
};

enum class Format { Text, Binary };

class Result {
 public:
  explicit Result(pg_result* result);

  int rows() const;
  int columns() const;
  std::string_view name(int column) const;
  uint32_t type(int column) const;
  bool isNull(int row, int column) const;
  /// Empty for NULL.
  std::string_view view(int row, int column) const;
  std::string text(int row, int column) const { return std::string(view(row, column)); }
  /// Of a text result; 0 or false for NULL.
  int64_t integer(int row, int column) const;
  bool boolean(int row, int column) const;
  int64_t affectedRows() const;
  std::string_view commandTag() const;

 private:
  std::shared_ptr<pg_result> result_;
};

struct ConnectOptions {
  std::string applicationName = "domino";  ///< Unless the connection string has one.
  bool replication = false;
  std::chrono::seconds timeout{10};  ///< For each host, unless the connection string has one.
  Sockets* sockets = nullptr;        ///< Gets the connection's socket.
};

/// Always speaks UTF-8. Every call throws Error. One thread uses it at a time, except for cancel() and
/// socket().
class Connection {
 public:
  /// `conninfo` follows libpq's conventions; if it is empty, the environment applies.
  explicit Connection(const std::string& conninfo, const ConnectOptions& options = {});
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  /// Any number of statements, by the simple protocol. Gives the last result.
  Result execute(const std::string& sql);
  /// As execute(), but gives the connection up if the whole answer takes longer than that.
  Result executeWithin(std::chrono::milliseconds limit, const std::string& sql);
  /// Exactly one statement.
  Result query(const std::string& sql, const std::vector<Parameter>& parameters = {},
               Format format = Format::Text);
  /// As query(), but parsed once for each connection and text.
  Result prepared(const std::string& sql, const std::vector<Parameter>& parameters = {},
                  Format format = Format::Text);

  struct Request {
    std::string sql;
    std::vector<Parameter> parameters;
  };
  /// Prepared statements in one round trip. They are one transaction, unless one is open or they say
  /// otherwise.
  std::vector<Result> pipeline(const std::vector<Request>& requests);

  /// Runs COPY ... TO STDOUT, and gives each message to `consume`. If that throws, the connection is closed.
  void copyOut(const std::string& sql, const std::function<void(std::string_view)>& consume);
  /// Runs COPY ... FROM STDIN with what `produce` writes.
  using CopyWriter = std::function<void(std::string_view)>;
  void copyIn(const std::string& sql, const std::function<void(const CopyWriter&)>& produce);
  /// As execute(), for a user's statement, which may turn out to be a COPY in either direction.
  Result execute(const std::string& sql, std::string_view copyInput, const CopyWriter& copyOutput);

  /// Waits for a NOTIFY, or for `wakeDescriptor` to be readable. Gives whether a NOTIFY came.
  bool waitForNotification(int milliseconds, int wakeDescriptor = -1);
  /// Without a handler, notices are dropped. The message is as Error::full() gives it.
  void onNotice(std::function<void(std::string_view severity, std::string_view message)> handler);
  /// Asks the server to cancel the running statement. Any thread may call it.
  void cancel() noexcept;

  bool isOpen() const;
  bool inTransaction() const;
  int serverVersion() const;
  /// The server's process, whatever a proxy says. The first call asks the server.
  int backendPid();
  const std::shared_ptr<Socket>& socket() const;
  std::string database() const;
  pg_conn* handle() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Connection& connection, const std::string& begin = "BEGIN");
  Transaction(const Transaction&) = delete;
  ~Transaction();
  void commit();

 private:
  Connection& connection_;
  bool open_ = true;
};

/// For users of Connection::handle(): the error of a failed result, or of the connection if there is no
/// result.
Error errorOf(const pg_conn* connection, const pg_result* result);

/// As a parameter: an array of numbers.
template <typename Numbers>
std::string arrayOf(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return "{" + text + "}";
}

/// Always quoted.
std::string quoteIdentifier(std::string_view name);
/// Valid whatever standard_conforming_strings is.
std::string quoteLiteral(std::string_view text);

}  // namespace domino::pg
