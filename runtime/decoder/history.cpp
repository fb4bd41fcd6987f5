#include "runtime/decoder/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "runtime/decoder/slot.h"
#include "runtime/postgres/lsn.h"

namespace domino::decoder {

std::optional<Lsn> forkPoint(pg::Connection& replication, int timeline, int present) {
  if (timeline > present) return std::nullopt;
  // Each line has an ancestor, where it was left, and why.
  std::istringstream history(replication.execute(fmt::format("TIMELINE_HISTORY {}", present)).text(0, 1));
  for (std::string line; std::getline(history, line);) {
    std::istringstream fields(line);
    int ancestor = 0;
    std::string lsn;
    if (fields >> ancestor >> lsn && ancestor == timeline) return pg::parseLsn(lsn);
  }
  return std::nullopt;
}

bool slotRepeatsLog(pg::Connection& connection, const Options& options, Lsn confirmed,
                    const tlog::Log& log) try {
  if (confirmed >= log.end()) return true;
  std::vector<tlog::Commit> logged = log.recentCommits();
  pg::Lsn from = std::max(confirmed, log.begin());
  std::shared_ptr<const tlog::Tick> last;
  if (!logged.empty() && logged.back().lsn >= from) last = tlog::Log::Reader(log, logged.back().lsn).next();
  if (last)
    from = std::ranges::min(last->frames, {}, [](const tlog::Frame& frame) {
             return frame.first.lsn;
           }).first.lsn;
  if (from < confirmed) {
    from = confirmed;
    last = nullptr;
  }

  std::vector<pgoutput::Begin> given = peekTransactions(connection, options, log.end());
  std::erase_if(given, [&](const pgoutput::Begin& begin) { return begin.commit.lsn < from; });
  std::erase_if(logged, [&](const tlog::Commit& commit) { return commit.lsn < from; });
  // The same statements may well write the same positions again, but not at the same time.
  return std::ranges::equal(given, logged,
                            [](const auto& begin, const auto& commit) {
                              return begin.commit.lsn == commit.lsn && begin.commit.xid == commit.xid;
                            }) &&
         (!last || given.front().commitTime + pgoutput::kEpochMicros == last->firstCommitTime);
} catch (const tlog::Gap&) {
  return false;
}

}  // namespace domino::decoder
