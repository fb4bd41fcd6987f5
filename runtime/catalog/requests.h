// The stream statements that clients have submitted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::catalog {

struct Request {
  int64_t id;
  std::string role;
  std::string statement;
  int session;
  std::string transaction;
  /// It has had its effect, and only lacks its outcome.
  bool applied;
  /// The caller's standard_conforming_strings.
  bool hasConformingStrings = true;
  /// It came from domino.submit, so nobody may learn its outcome.
  bool isUnattended = false;
};

/// Those that are pending, or that a service began and did not finish, in order.
std::vector<Request> openRequests(pg::Connection& connection);
/// False if the caller has withdrawn it.
bool beginRequest(pg::Connection& connection, int64_t id);
/// For the transaction that carries out the statement.
void markApplied(pg::Connection& connection, int64_t id);
void addNotice(pg::Connection& connection, int64_t id, const std::string& notice);
void finishRequest(pg::Connection& connection, int64_t id, const std::optional<std::string>& output);
/// `faults` is JSON.
void failRequest(pg::Connection& connection, int64_t id, const pg::Error& error,
                 const std::optional<std::string>& faults);
/// Keeps the outcomes of the last week.
void forgetOldRequests(pg::Connection& connection);

/// Gives the open transaction a request's role, search_path and settings, until it is destroyed. The settings
/// other than search_path stay until the transaction ends. It confines nothing: run no user's code under it.
class AsCaller {
 public:
  AsCaller(pg::Connection& connection, const Request& request);
  AsCaller(const AsCaller&) = delete;
  ~AsCaller();

  /// False if the service may not become the role, and so has stayed itself.
  bool hasRole() const { return hasRole_; }
  bool isSuperuser() const { return isSuperuser_; }
  /// The caller's settings of syntax, which the transaction does not get. Its search_path lists the schemas
  /// that the caller's comes to.
  const std::map<std::string, std::string>& syntax() const { return syntax_; }
  /// Where the caller's new objects go; empty if nowhere.
  const std::string& firstSchema() const { return firstSchema_; }

 private:
  pg::Connection& connection_;
  bool hasRole_ = false;
  bool isSuperuser_ = false;
  std::map<std::string, std::string> syntax_;
  std::string firstSchema_;
};

}  // namespace domino::catalog
