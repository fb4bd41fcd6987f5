// The feeds and the streams that run for one database.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/catalog/streams.h"
#include "runtime/scheduler/barriers.h"
#include "runtime/service/resources.h"
#include "runtime/statements/statement.h"
#include "runtime/stream/stream.h"

namespace domino::service {

struct RegistryOptions {
  std::filesystem::path logDirectory;  ///< Each feed has a folder in it.
  /// A decoder has stopped, so the registry must be replaced.
  std::function<void(std::exception_ptr)> onFailure;
};

/// Any thread may call it. It must outlive the pointers that it gives.
class StreamRegistry : public statements::Registry {
 public:
  StreamRegistry(SharedResources& shared, stream::Resources& resources, scheduler::Barriers& barriers,
                 RegistryOptions options);
  ~StreamRegistry() override;

  /// Clears away what dropped streams have left, and starts the shared feed and every stream.
  void start(pg::Connection& connection);

  /// Leaves nothing unread in the slots, which pg_upgrade would refuse. Nothing else may write any more.
  void stopAtPresent(pg::Connection& connection);
  bool isRead(kernel::Oid table) const;

  std::shared_ptr<stream::Stream> open(catalog::StreamId id, bool isDedicated) override;
  std::shared_ptr<stream::Stream> find(catalog::StreamId id) override;
  void removeIfGone(catalog::StreamId id) override;
  /// Tries again what removeIfGone() could not finish.
  void finishRemovals();

  std::map<catalog::StreamId, std::shared_ptr<stream::Stream>> streams() const;
  /// By the id of the version 1 stream, or by catalog::kSharedFeed.
  std::map<int64_t, std::shared_ptr<feed::Feed>> feeds() const;
  std::filesystem::path logDirectory(int64_t feed) const;

 private:
  struct Member;

  std::shared_ptr<feed::Feed> startFeed(pg::Connection& connection, int64_t id,
                                        const std::vector<catalog::StreamId>& readers);
  void hurry();
  void tryToRemove(catalog::StreamId id);
  void cleanUp(catalog::StreamId id, Member& member);
  void sweep(pg::Connection& connection, const std::vector<catalog::StreamListing>& listings);

  SharedResources& shared_;
  stream::Resources& resources_;
  scheduler::Barriers& barriers_;
  const RegistryOptions options_;
  std::shared_ptr<feed::Feed> sharedFeed_;
  std::unique_ptr<stream::Groups> groups_;

  /// Held while a stream is opened, which may take as long as making a slot.
  std::mutex opening_;
  /// Guards the streams that may have been dropped, each with its member once that is certain.
  std::mutex removing_;
  std::map<catalog::StreamId, std::shared_ptr<Member>> leaving_;
  mutable std::mutex mutex_;
  std::map<catalog::StreamId, std::shared_ptr<Member>> members_;
  /// Those of the members that have a feed and a worker to themselves.
  std::map<catalog::StreamId, Member*> dedicated_;
};

}  // namespace domino::service
