// Tells the database what only the service knows: its figures, and the markers that the streams have passed.
#pragma once

#include <map>
#include <string>
#include <thread>
#include <variant>

#include "runtime/catalog/reports.h"
#include "runtime/service/stream_registry.h"
#include "runtime/service/watchdog.h"

namespace domino::service {

/// Works on a thread of its own. It writes only what has changed, so an idle service writes no WAL.
class Reporter {
 public:
  Reporter(SharedResources& shared, stream::Resources& resources, StreamRegistry& registry,
           scheduler::Barriers& barriers, Watchdog& watchdog);

 private:
  /// As JSON, but for a stream's: those are many, and mostly unchanged.
  using Report = std::variant<std::string, server::Figures>;
  /// By kind and id.
  using Reports = std::map<std::pair<catalog::ReportKind, int64_t>, Report>;

  void run(const std::stop_token& stop);
  std::optional<bool> hasPassed(catalog::StreamId target, pg::Lsn marker);
  using Feeds = std::map<int64_t, std::shared_ptr<feed::Feed>>;
  /// Whether the last reports still hold. It visits no stream.
  bool isCurrent(const Feeds& feeds);
  std::optional<double> behindSince(catalog::StreamId id, const catalog::Position& position,
                                    feed::Feed& feed);
  Reports gather(const Feeds& feeds);
  std::string describe(int64_t id, feed::Feed& feed);
  void write(const std::map<catalog::StreamId, pg::Lsn>& passed);

  SharedResources& shared_;
  stream::Resources& resources_;
  StreamRegistry& registry_;
  scheduler::Barriers& barriers_;
  Watchdog& watchdog_;
  const int servicePid_;
  const double connected_;
  std::optional<Reports> written_;
  /// As they were before the last gathering.
  uint64_t changeCount_ = 0;
  size_t cacheBytes_ = 0;
  /// Where each feed ended when its log last changed.
  struct LogEnd {
    uint64_t ticks;
    uint64_t size;
    pg::Lsn position;
  };
  std::map<int64_t, LogEnd> logEnds_;
  /// Where its feed ended when each stream was last seen to lack nothing.
  std::map<catalog::StreamId, pg::Lsn> caughtUpAt_;
  std::jthread thread_;
};

}  // namespace domino::service
