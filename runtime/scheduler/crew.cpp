#include "runtime/scheduler/crew.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/catalog/slots.h"
#include "runtime/stream/logging.h"

namespace domino::scheduler {

using catalog::StreamId;

struct Crew::Member {
  Member() = default;
  Member(const Member&) = delete;
  ~Member() {
    if (task) task->close();
    if (ownWorker) feed->stop();
  }

  /// A version 1 stream has a worker and a feed to itself.
  std::unique_ptr<WorkerPool> ownWorker;
  std::shared_ptr<stream::Feed> feed;
  std::unique_ptr<WorkerPool::Task> task;
  std::unique_ptr<stream::Stream> stream;
};

Crew::Crew(Commons& commons, stream::Facilities& facilities, Barriers& barriers, CrewOptions options)
    : commons_(commons), facilities_(facilities), barriers_(barriers), options_(std::move(options)) {}

Crew::~Crew() {
  std::unique_lock lock(mutex_);
  auto members = std::move(members_);
  loners_.clear();
  lock.unlock();
  members.clear();
  leaving_.clear();
  if (sharedFeed_) sharedFeed_->stop();
}

std::filesystem::path Crew::logDirectory(int64_t feed) const {
  return options_.logDirectory / (feed == catalog::kSharedFeed ? "shared" : std::to_string(feed));
}

void Crew::start(pg::Connection& connection) {
  const std::vector<catalog::StreamListing> listings = catalog::listStreams(connection);
  sweep(connection, listings);
  std::vector<StreamId> sharers;
  for (const catalog::StreamListing& listing : listings) {
    if (listing.version != 1) sharers.push_back(listing.id);
  }
  sharedFeed_ = startFeed(connection, catalog::kSharedFeed, sharers);
  for (const catalog::StreamListing& listing : listings) open(listing.id, listing.version);
}

void Crew::stopAtPresent(pg::Connection& connection) {
  const pg::Lsn present = stream::emitMarker(connection);
  for (const auto& [id, feed] : feeds()) feed->stopAt(connection, present);
}

bool Crew::isRead(kernel::Oid table) const {
  const std::lock_guard lock(mutex_);
  return (sharedFeed_ && sharedFeed_->hasReaders(table)) ||
         std::ranges::any_of(loners_,
                             [&](const auto& loner) { return loner.second->feed->hasReaders(table); });
}

void Crew::sweep(pg::Connection& connection, const std::vector<catalog::StreamListing>& listings) {
  std::set<std::string> stores;
  std::set<std::string> slots{catalog::slotName(connection, catalog::kSharedFeed)};
  std::set<std::filesystem::path> logs{logDirectory(catalog::kSharedFeed)};
  for (const catalog::StreamListing& listing : listings) {
    stores.insert(stream::storeId(facilities_.storePrefix, listing.id, listing.generation));
    if (listing.version != 1) continue;
    slots.insert(catalog::slotName(connection, listing.id));
    logs.insert(logDirectory(listing.id));
  }
  for (const std::string& store : facilities_.state.stores()) {
    if (store.starts_with(facilities_.storePrefix) && !stores.contains(store)) facilities_.state.drop(store);
  }
  for (const std::string& slot : catalog::ourSlots(connection)) {
    if (!slots.contains(slot)) catalog::dropSlot(connection, slot);
  }
  connection.execute(
      "DELETE FROM domino_private.feeds WHERE stream <> 0 AND stream NOT IN (SELECT id FROM "
      "domino_private.streams)");
  std::filesystem::create_directories(options_.logDirectory);
  for (const auto& entry : std::filesystem::directory_iterator(options_.logDirectory)) {
    if (!logs.contains(entry.path())) std::filesystem::remove_all(entry.path());
  }
}

std::shared_ptr<stream::Feed> Crew::startFeed(pg::Connection& connection, int64_t id,
                                              const std::vector<StreamId>& readers) {
  stream::FeedOptions options;
  options.id = id;
  options.directory = logDirectory(id);
  options.decoder.endpoint = facilities_.connections.endpoint();
  options.decoder.tickSize = commons_.options.tickSize;
  options.decoder.tickInterval = commons_.options.tickInterval;
  options.log.segmentSize =
      std::clamp<uint64_t>(commons_.options.tlogKeepSize / 8, 64 << 10, options.log.segmentSize);
  options.onMessage = [this, id](std::string_view content, pg::Lsn commitEnd) {
    if (id != catalog::kSharedFeed) return;
    barriers_.onMessage(content, commitEnd);
    if (!content.empty()) hurry();
  };
  options.onAdvance = [this] { barriers_.onProgress(); };
  options.onFailure = options_.onFailure;

  auto feed = std::make_shared<stream::Feed>(connection, std::move(options));
  if (feed->endsAtGap()) {
    for (const StreamId reader : readers) stream::Stream(facilities_, *feed, reader, [](bool) {}).settle();
  }
  feed->start();
  return feed;
}

std::shared_ptr<stream::Stream> Crew::open(StreamId id, int version) {
  if (auto running = find(id)) return running;
  const std::lock_guard opening(opening_);
  if (auto running = find(id)) return running;

  const auto member = std::make_shared<Member>();
  member->feed = version == 1 ? startFeed(*facilities_.connections.acquire(), id, {id}) : sharedFeed_;
  if (version == 1) member->ownWorker = std::make_unique<WorkerPool>(1);
  member->task = std::make_unique<WorkerPool::Task>(member->ownWorker ? *member->ownWorker : commons_.workers,
                                                    [this, self = member.get()] {
                                                      const stream::Stream::Next next = self->stream->step();
                                                      ++facilities_.activity;
                                                      barriers_.onProgress();
                                                      return WorkerPool::Next{next.again, next.rest};
                                                    });
  member->stream = std::make_unique<stream::Stream>(facilities_, *member->feed, id,
                                                    [this, task = member->task.get()](bool isUrgent) {
                                                      ++facilities_.activity;
                                                      task->wake(isUrgent);
                                                    });
  member->task->start();

  const std::lock_guard lock(mutex_);
  members_[id] = member;
  if (member->ownWorker) loners_[id] = member.get();
  ++facilities_.activity;
  return {member, member->stream.get()};
}

void Crew::hurry() {
  commons_.workers.hurry();
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : loners_) member->ownWorker->hurry();
}

std::shared_ptr<stream::Stream> Crew::find(StreamId id) {
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(id);
  if (found == members_.end()) return nullptr;
  return {found->second, found->second->stream.get()};
}

void Crew::removeIfGone(StreamId id) {
  const std::lock_guard removing(removing_);
  tryToRemove(id);
}

void Crew::finishRemovals() {
  const std::lock_guard removing(removing_);
  for (auto next = leaving_.begin(); next != leaving_.end();) tryToRemove((next++)->first);
}

void Crew::tryToRemove(StreamId id) {
  std::shared_ptr<Member>& member = leaving_[id];
  try {
    if (!member && !catalog::hasStream(*facilities_.connections.acquire(), id)) {
      const std::lock_guard lock(mutex_);
      if (auto node = members_.extract(id)) member = std::move(node.mapped());
      loners_.erase(id);
      ++facilities_.activity;
    }
    if (member) clearAway(id, *member);
    leaving_.erase(id);
  } catch (const state::Corruption& corruption) {
    facilities_.onCorruption(corruption);
  } catch (const std::exception& error) {
    logging::debug(fmt::format("cannot clear away stream {} now: {}", id, error.what()));
  }
}

void Crew::clearAway(StreamId id, Member& member) {
  barriers_.onProgress();
  stream::Stream::Turn turn(*member.stream, true);
  turn.retire();
  if (member.ownWorker) {
    member.feed->stop();
    const auto connection = facilities_.connections.acquire();
    catalog::dropSlot(*connection, member.feed->slot());
    connection->query("DELETE FROM domino_private.feeds WHERE stream = $1", {id});
    std::error_code error;
    std::filesystem::remove_all(logDirectory(id), error);
    if (error)
      logging::warning(fmt::format("cannot remove {}: {}", logDirectory(id).string(), error.message()));
  }
  turn.dropState();
}

std::map<StreamId, std::shared_ptr<stream::Stream>> Crew::streams() const {
  std::map<StreamId, std::shared_ptr<stream::Stream>> streams;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : members_) streams[id] = {member, member->stream.get()};
  return streams;
}

std::map<int64_t, std::shared_ptr<stream::Feed>> Crew::feeds() const {
  std::map<int64_t, std::shared_ptr<stream::Feed>> feeds{{catalog::kSharedFeed, sharedFeed_}};
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : loners_) feeds[id] = member->feed;
  return feeds;
}

}  // namespace domino::scheduler
