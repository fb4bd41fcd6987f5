// The feeds and the streams that run for one database.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/scheduler/barriers.h"
#include "runtime/scheduler/commons.h"
#include "runtime/stream/statements/statement.h"
#include "runtime/stream/stream.h"

namespace domino::scheduler {

struct CrewOptions {
  std::filesystem::path logDirectory;  ///< Each feed has a folder in it.
  /// A decoder has stopped, so the crew must be replaced.
  std::function<void(std::exception_ptr)> onFailure;
};

/// Any thread may call it. It must outlive the pointers that it gives.
class Crew : public statements::Roster {
 public:
  Crew(Commons& commons, stream::Facilities& facilities, Barriers& barriers, CrewOptions options);
  ~Crew() override;

  /// Clears away what dropped streams have left, and starts the shared feed and every stream.
  void start(pg::Connection& connection);

  /// Leaves nothing unread in the slots, which pg_upgrade would refuse. Nothing else may write any more.
  void stopAtPresent(pg::Connection& connection);
  bool isRead(kernel::Oid table) const;

  std::shared_ptr<stream::Stream> open(catalog::StreamId id, int version) override;
  std::shared_ptr<stream::Stream> find(catalog::StreamId id) override;
  void removeIfGone(catalog::StreamId id) override;
  /// Tries again what removeIfGone() could not finish.
  void finishRemovals();

  std::map<catalog::StreamId, std::shared_ptr<stream::Stream>> streams() const;
  /// By the id of the version 1 stream, or by catalog::kSharedFeed.
  std::map<int64_t, std::shared_ptr<stream::Feed>> feeds() const;
  std::filesystem::path logDirectory(int64_t feed) const;

 private:
  struct Member;

  std::shared_ptr<stream::Feed> startFeed(pg::Connection& connection, int64_t id,
                                          const std::vector<catalog::StreamId>& readers);
  void hurry();
  void tryToRemove(catalog::StreamId id);
  void clearAway(catalog::StreamId id, Member& member);
  void sweep(pg::Connection& connection, const std::vector<catalog::StreamListing>& listings);

  Commons& commons_;
  stream::Facilities& facilities_;
  Barriers& barriers_;
  const CrewOptions options_;
  std::shared_ptr<stream::Feed> sharedFeed_;

  /// Held while a stream is opened, which may take as long as making a slot.
  std::mutex opening_;
  /// Guards the streams that may have been dropped, each with its member once that is certain.
  std::mutex removing_;
  std::map<catalog::StreamId, std::shared_ptr<Member>> leaving_;
  mutable std::mutex mutex_;
  std::map<catalog::StreamId, std::shared_ptr<Member>> members_;
  /// Those of the members that have a feed and a worker to themselves.
  std::map<catalog::StreamId, Member*> loners_;
};

}  // namespace domino::scheduler
