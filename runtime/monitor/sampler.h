// Reads one database's views every few seconds, and remembers the last minutes.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

#include "runtime/postgres/connection.h"

namespace domino::monitor {

/// Works on a thread of its own, so that no request waits for the database, or puts load on it.
class Sampler {
 public:
  explicit Sampler(std::string conninfo);

  /// `database`, `serving`, perhaps `error` and `disconnected`, and the rows of the views as `streams`,
  /// `decoder`, `tlog`, `workers` and `sources`. With detail, each stream also has `plan`, and `history` as
  /// [time, lag, rows in, seconds of steps].
  nlohmann::json latest(bool withDetail) const;
  /// Its host and port, as far as the connection string names them.
  std::string server() const;

 private:
  struct Memory {
    std::string revision;
    std::string plan;
    std::deque<nlohmann::json> history;
  };

  void run(const std::stop_token& stop);
  /// Gives whether the connection may stay.
  bool sample(pg::Connection& connection);

  const std::string conninfo_;
  mutable std::mutex mutex_;
  nlohmann::json latest_;
  std::chrono::steady_clock::time_point sampled_ = std::chrono::steady_clock::now();
  std::map<int64_t, Memory> memories_;  ///< By stream. Only the thread changes it.
  std::jthread thread_;
};

}  // namespace domino::monitor
