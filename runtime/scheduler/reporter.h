// Tells the database what only the service knows: its figures, and the markers that the streams have passed.
#pragma once

#include <map>
#include <string>
#include <thread>

#include "runtime/scheduler/crew.h"

namespace domino::scheduler {

/// Works on a thread of its own. It writes only what has changed, so an idle service writes no WAL.
class Reporter {
 public:
  Reporter(Commons& commons, stream::Facilities& facilities, Crew& crew, Barriers& barriers, int servicePid);

 private:
  /// The figures as JSON, by kind and id.
  using Reports = std::map<std::pair<std::string, int64_t>, std::string>;

  void run(const std::stop_token& stop);
  std::optional<bool> hasPassed(catalog::StreamId target, pg::Lsn marker);
  Reports gather();
  std::string describe(int64_t id, stream::Feed& feed);
  void write(const std::map<catalog::StreamId, pg::Lsn>& passed);

  Commons& commons_;
  stream::Facilities& facilities_;
  Crew& crew_;
  Barriers& barriers_;
  const int servicePid_;
  const double connected_;
  std::optional<Reports> written_;
  /// Where each feed ended when its log last changed.
  struct LogEnd {
    uint64_t ticks;
    uint64_t size;
    pg::Lsn position;
  };
  std::map<int64_t, LogEnd> logEnds_;
  std::jthread thread_;
};

}  // namespace domino::scheduler
