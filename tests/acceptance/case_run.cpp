#include "tests/acceptance/case_run.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tests/acceptance/case_file.h"
#include "tests/support/compare.h"
#include "tests/support/nodes.h"
#include "tests/support/server_clock.h"
#include "tests/support/service.h"
#include "tests/support/wait.h"

namespace domino::testing {

namespace {

std::vector<std::string> wordsOf(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
}

std::pair<std::string, std::string> cutAt(const std::string& text, const char* separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

/// A step that does not hold throws.
class Run {
 public:
  Run(const std::string& flags, bool setsClock, std::optional<Arrangement> arrangement)
      : setsClock_(setsClock),
        database_(arrangement == Arrangement::Citus ? sharedCoordinator()
                  : setsClock                       ? clusterOfSharedClock()
                                                    : sharedCluster()),
        nodes_(arrangement ? std::make_unique<Nodes>(database_, *arrangement, 2) : nullptr),
        service_(database_, wordsOf(flags)) {}

  void take(const Step& step) {
    const std::string& name = step.directive;
    if (name.empty()) statement(step.text);
    if (name == "check") check(step.text);
    if (name == "await") await(step.text);
    if (name == "clock") sharedClock().set(step.text);
    if (name == "error") expectedError_ = step.text;
    if (name == "failed") awaitFailure(step.text);
    if (name == "session") session_ = step.text;
    if (service_.hasDied()) throw std::runtime_error("the service has ended");
    if (name == "restart") service_.restart();
    if (name == "stop") service_.stop();
    if (name == "start") service_.start();
    if (name == "lose-data-dir") betweenRuns([&] { remove_all(service_.dataDirectory()); });
    if (name == "flags") betweenRuns([&] { service_.setFlags(wordsOf(step.text)); });
    if (name == "crash-server") crashServer();
    if (name == "crash-node") nodes_->server(std::stoi(step.text)).stop(Cluster::Shutdown::Immediate);
    if (name == "start-node") nodes_->server(std::stoi(step.text)).start();
    if (name == "start-node") sessions_.clear();
  }

  void finish() {
    if (checks_ == 0) throw std::runtime_error("the case checks nothing");
    if (expectedError_) throw std::runtime_error("no statement follows the expected error");
    sessions_.clear();
    session_ = "main";
    if (service_.isRunning()) rerunDefinitions();
    service_.stop();
  }

  std::string log() {
    if (!service_.hasDied()) return service_.log();
    return fmt::format("{}(it exited with status {})", service_.log(), service_.process().wait());
  }

 private:
  pg::Connection& connection() {
    auto found = sessions_.find(session_);
    if (found == sessions_.end()) {
      const bool isNode = nodes_ && (session_ == "n1" || session_ == "n2");
      found = sessions_.emplace(session_, isNode ? nodes_->connect(session_[1] - '0') : database_.connect())
                  .first;
      found->second.execute("SET statement_timeout = '60s'");
    }
    return found->second;
  }

  /// Whatever has become of the names, each stream's definition must still be its own.
  void rerunDefinitions() {
    const pg::Result streams = connection().execute(
        "SELECT overlay(definition PLACING ' OR REPLACE ' FROM 7 FOR 1) FROM domino.streams WHERE state = "
        "'running'");
    for (int row = 0; row < streams.rows(); ++row) {
      executeStream(connection(), streams.text(row, 0));
      if (!connection()
               .execute("SELECT notices::text FROM domino.requests ORDER BY id DESC LIMIT 1")
               .view(0, 0)
               .ends_with("skipping\"}"))
        throw std::runtime_error("this made another stream: " + streams.text(row, 0));
    }
  }

  void requireMatch(const std::string& message, const std::string& pattern) {
    if (!database_.connect().query("SELECT $1::text ~* $2", {message, pattern}).boolean(0, 0)) {
      throw std::runtime_error(fmt::format("the error does not match /{}/: {}", pattern, message));
    }
  }

  void statement(const std::string& sql) {
    const std::optional<std::string> pattern = std::exchange(expectedError_, std::nullopt);
    if (!pattern) return execute(sql);
    ++checks_;
    try {
      execute(sql);
    } catch (const pg::Error& error) {
      return requireMatch(error.full(), *pattern);
    }
    throw std::runtime_error(fmt::format("it succeeded, but should fail with /{}/", *pattern));
  }

  void execute(const std::string& sql) {
    const std::optional<StreamChange> change = readStreamStatement(sql);
    if (!change) return static_cast<void>(connection().execute(sql));
    executeStream(connection(), sql);
    if (change->kind == StreamChange::Kind::Create) {
      // IF NOT EXISTS may have skipped it.
      if (change->replaces) queries_.erase(change->name);
      queries_.emplace(change->name, change->query);
    }
    if (change->kind == StreamChange::Kind::Rename && queries_.contains(change->name)) {
      queries_[change->newName] = queries_.extract(change->name).mapped();
    }
    if (change->kind != StreamChange::Kind::Drop) return;
    queries_.erase(change->name);
    std::erase_if(queries_, [&](const auto& entry) {
      return connection().query("SELECT to_regclass($1)", {entry.first}).isNull(0, 0);
    });
  }

  void check(const std::string& argument) {
    const auto [name, query] = cutAt(argument, " = ");
    if (service_.isRunning()) connection().execute("CALL domino.sync()");
    if (!query.empty()) return compare(name, query, /*withColumns=*/false);
    if (!name.empty() && !queries_.contains(name))
      throw std::runtime_error("the case made no stream " + name);
    for (const auto& [stream, own] : queries_) {
      if (name.empty() || name == stream) compare(stream, own, /*withColumns=*/true);
    }
  }

  void compare(const std::string& stream, const std::string& query, bool withColumns) {
    ++checks_;
    const auto [actual, expected] =
        setsClock_ ? sharedClock().read(connection(), stream, query)
                   : std::pair{connection().execute("SELECT * FROM " + stream), connection().execute(query)};
    std::string difference = withColumns ? columnDifference(actual, expected) : "";
    if (difference.empty()) difference = rowDifference(actual, expected);
    if (difference.empty()) return;
    const pg::Result failure = connection().query(
        "SELECT max('it has failed: ' || last_error) FROM domino.streams WHERE name = $1", {stream});
    throw std::runtime_error(fmt::format("{}: {}{}", stream, failure.view(0, 0), difference));
  }

  void await(const std::string& stream) {
    ++checks_;
    std::string difference;
    const auto isCurrent = [&] {
      difference = rowDifference(connection().execute("SELECT * FROM " + stream),
                                 connection().execute(queries_.at(stream)));
      return difference.empty();
    };
    if (!waitUntil(isCurrent, kPatience / 3))
      throw std::runtime_error(stream + " did not follow: " + difference);
  }

  void awaitFailure(const std::string& argument) {
    ++checks_;
    const std::pair<std::string, std::string> parts = cutAt(argument, " ");
    const auto failure = [&] {
      return connection().query("SELECT last_error FROM domino.streams WHERE name = $1 AND state = 'failed'",
                                {parts.first});
    };
    if (!waitUntil([&] { return failure().rows() > 0; }, std::chrono::seconds(30))) {
      throw std::runtime_error(parts.first + " did not fail");
    }
    requireMatch(failure().text(0, 0), parts.second);
  }

  void betweenRuns(const std::function<void()>& action) {
    const bool wasRunning = service_.isRunning();
    service_.kill();
    action();
    if (wasRunning) service_.start();
  }

  void crashServer() {
    database_.cluster().stop(Cluster::Shutdown::Immediate);
    sessions_.clear();
    database_.cluster().start();
  }

  const bool setsClock_;
  Database database_;
  std::unique_ptr<Nodes> nodes_;
  Service service_;
  std::map<std::string, pg::Connection> sessions_;
  std::string session_ = "main";
  std::map<std::string, std::string> queries_;
  std::optional<std::string> expectedError_;
  int checks_ = 0;
};

}  // namespace

std::string runCase(std::string_view script, const std::string& flags) {
  const std::vector<Step> steps = readSteps(script);
  // The service must not meet the time that an earlier case has left.
  const auto clock = std::ranges::find(steps, "clock", &Step::directive);
  if (clock != steps.end()) sharedClock().set(clock->text);
  const auto nodes = std::ranges::find(steps, "nodes", &Step::directive);
  std::optional<Arrangement> arrangement;
  if (nodes != steps.end()) arrangement = nodes->text == "citus" ? Arrangement::Citus : Arrangement::Foreign;
  if (arrangement == Arrangement::Citus && !hasCitus()) return {};
  Run run(flags, clock != steps.end(), arrangement);
  std::string place;
  std::string problem;
  try {
    for (const Step& step : steps) {
      place = fmt::format("line {}", step.line);
      run.take(step);
    }
    place = "at the end";
    run.finish();
    return {};
  } catch (const pg::Error& error) {
    problem = error.full();
  } catch (const std::runtime_error& error) {
    problem = error.what();
  }
  return fmt::format("{}: {}\nThe service's log:\n{}", place, problem, run.log());
}

}  // namespace domino::testing
