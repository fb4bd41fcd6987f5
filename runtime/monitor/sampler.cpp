#include "runtime/monitor/sampler.h"

#include "ir/print.h"
#include "runtime/catalog/reports.h"
#include "runtime/postgres/connect.h"
#include "runtime/postgres/endpoint.h"
#include "runtime/system/alarm.h"

namespace domino::monitor {
namespace {

using nlohmann::json;

constexpr auto kInterval = std::chrono::seconds(2);
constexpr auto kOldestTrusted = std::chrono::seconds(15);
constexpr size_t kSamplesKept = 150;

}  // namespace

Sampler::Sampler(std::string conninfo)
    : conninfo_(std::move(conninfo)),
      latest_({{"database", pg::optionIn(conninfo_, "dbname")}, {"serving", false}, {"error", "starting"}}),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

std::string Sampler::server() const {
  const std::string port = pg::optionIn(conninfo_, "port");
  return pg::optionIn(conninfo_, "host") + (port.empty() ? "" : ":" + port);
}

void Sampler::run(const std::stop_token& stop) {
  const pg::Endpoint endpoint{conninfo_, std::make_shared<pg::Sockets>()};
  const std::stop_callback onStop(stop, [&] { endpoint.sockets->cutAll(); });
  std::optional<pg::Connection> connection;
  do {
    try {
      if (!connection) {
        connection = endpoint.connect({.applicationName = "domino monitor"});
        connection->executeWithin(pg::kLongestSilence, "SET statement_timeout = '5s'");
      }
      if (!sample(*connection)) connection.reset();
    } catch (const std::exception& error) {
      connection.reset();
      const std::lock_guard lock(mutex_);
      latest_ = {{"database", latest_.value("database", "")},
                 {"serving", false},
                 {"disconnected", latest_.value("disconnected", false)},
                 {"error", error.what()}};
    }
  } while (Alarm().wait(stop, kInterval));
}

bool Sampler::sample(pg::Connection& connection) {
  const auto ask = [&](const std::string& sql) { return connection.executeWithin(pg::kLongestSilence, sql); };
  ask("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  json sample = json::parse(catalog::readOverview(connection));
  std::map<int64_t, Memory> memories;
  for (const json& stream : sample["streams"]) {
    const int64_t id = stream["id"];
    Memory& memory = memories[id];
    if (memories_.contains(id)) memory = memories_.at(id);
    const std::string revision = stream["revision"];
    if (memory.revision != revision) {
      const std::string plan = catalog::readPlan(connection, id);
      memory.plan = plan.empty() ? "" : ir::print(ir::planFromJson(plan));
      if (!plan.empty()) memory.revision = revision;
    }
    memory.history.push_back(
        json::array({sample["time"], stream["lag_seconds"], stream["rows_in"], stream["step_seconds"]}));
    if (memory.history.size() > kSamplesKept) memory.history.pop_front();
  }
  ask("COMMIT");

  const std::lock_guard lock(mutex_);
  latest_ = std::move(sample);
  memories_ = std::move(memories);
  sampled_ = std::chrono::steady_clock::now();
  return !latest_["disconnected"];
}

json Sampler::latest(bool withDetail) const {
  const std::lock_guard lock(mutex_);
  if (latest_["serving"] && std::chrono::steady_clock::now() - sampled_ > kOldestTrusted) {
    return {{"database", latest_["database"]}, {"serving", false}, {"error", "the database does not answer"}};
  }
  json sample = latest_;
  if (!withDetail || !sample.contains("streams")) return sample;
  for (json& stream : sample["streams"]) {
    const Memory& memory = memories_.at(stream["id"]);
    stream["plan"] = memory.plan;
    stream["history"] = memory.history;
  }
  return sample;
}

}  // namespace domino::monitor
