#include "runtime/service/stream_registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/catalog/feeds.h"
#include "runtime/catalog/slots.h"
#include "runtime/server/errors.h"
#include "runtime/shards/cluster.h"
#include "runtime/system/logging.h"

namespace domino::service {

using catalog::StreamId;

struct StreamRegistry::Member {
  Member() = default;
  Member(const Member&) = delete;
  ~Member() {
    if (task) task->close();
    if (dedicatedWorker) feed->stop();
  }

  /// A version 1 stream has a worker and a feed to itself.
  std::unique_ptr<scheduler::WorkerPool> dedicatedWorker;
  std::shared_ptr<feed::Feed> feed;
  std::unique_ptr<scheduler::WorkerPool::Task> task;
  std::unique_ptr<stream::Stream> stream;
};

StreamRegistry::StreamRegistry(SharedResources& shared, stream::Resources& resources,
                               scheduler::Barriers& barriers, RegistryOptions options)
    : shared_(shared),
      resources_(resources),
      barriers_(barriers),
      options_(std::move(options)),
      groups_(
          std::make_unique<stream::Groups>(resources, shared.workers, [this] { barriers_.onProgress(); })) {}

StreamRegistry::~StreamRegistry() {
  std::unique_lock lock(mutex_);
  auto members = std::move(members_);
  dedicated_.clear();
  lock.unlock();
  members.clear();
  leaving_.clear();
  groups_.reset();
  if (sharedFeed_) sharedFeed_->stop();
}

std::filesystem::path StreamRegistry::logDirectory(int64_t feed) const {
  return options_.logDirectory / (feed == catalog::kSharedFeed ? "shared" : std::to_string(feed));
}

void StreamRegistry::start(pg::Connection& connection) {
  const std::vector<catalog::StreamListing> listings = catalog::listStreams(connection);
  sweep(connection, listings);
  std::vector<StreamId> readers;
  for (const catalog::StreamListing& listing : listings) {
    if (!listing.isDedicated) readers.push_back(listing.id);
  }
  sharedFeed_ = startFeed(connection, catalog::kSharedFeed, readers);
  for (const catalog::StreamListing& listing : listings) {
    if (!listing.group.empty()) groups_->open(listing.group, *sharedFeed_);
  }
  for (const catalog::StreamListing& listing : listings) open(listing.id, listing.isDedicated);
}

void StreamRegistry::stopAtPresent(pg::Connection& connection) {
  const pg::Lsn present = catalog::emitMarker(connection);
  for (const auto& [id, feed] : feeds()) feed->stopAt(connection, present);
}

bool StreamRegistry::isRead(kernel::Oid table) const {
  const std::lock_guard lock(mutex_);
  return (sharedFeed_ && sharedFeed_->hasReaders(table)) ||
         std::ranges::any_of(dedicated_,
                             [&](const auto& entry) { return entry.second->feed->hasReaders(table); });
}

void StreamRegistry::sweep(pg::Connection& connection, const std::vector<catalog::StreamListing>& listings) {
  std::set<std::string> stores;
  std::set<std::string> partsOfGroups;
  std::set<std::string> slots{catalog::slotName(connection, catalog::kSharedFeed)};
  std::set<std::filesystem::path> logs{logDirectory(catalog::kSharedFeed)};
  for (const catalog::StreamListing& listing : listings) {
    stores.insert(stream::storeId(resources_.storePrefix, listing.id, listing.generation));
    if (!listing.group.empty()) partsOfGroups.insert(stream::partsPrefix(resources_, listing.group));
    if (!listing.isDedicated) continue;
    slots.insert(catalog::slotName(connection, listing.id));
    logs.insert(logDirectory(listing.id));
  }
  for (const std::string& store : resources_.state.stores()) {
    const bool isPart = std::ranges::any_of(
        partsOfGroups, [&](const std::string& prefix) { return store.starts_with(prefix); });
    if (store.starts_with(resources_.storePrefix) && !stores.contains(store) && !isPart)
      resources_.state.drop(store);
  }
  for (const std::string& slot : catalog::ourSlots(connection)) {
    if (!slots.contains(slot)) catalog::dropSlot(connection, slot);
  }
  catalog::forgetUnusedFeeds(connection);
  std::filesystem::create_directories(options_.logDirectory);
  for (const auto& entry : std::filesystem::directory_iterator(options_.logDirectory)) {
    if (!logs.contains(entry.path())) std::filesystem::remove_all(entry.path());
  }
}

std::shared_ptr<feed::Feed> StreamRegistry::startFeed(pg::Connection& connection, int64_t id,
                                                      const std::vector<StreamId>& readers) {
  feed::FeedOptions options;
  options.id = id;
  options.directory = logDirectory(id);
  options.decoder.endpoint = resources_.catalog.endpoint();
  options.decoder.tickSize = shared_.options.tickSize;
  options.decoder.tickInterval = shared_.options.tickInterval;
  options.decoder.splicedTable = catalog::kCutEvents;
  options.decoder.splice = std::bind_front(&shards::Cluster::splice, &resources_.cluster);
  options.log.segmentSize =
      std::clamp<uint64_t>(shared_.options.tlogKeepSize / 8, 64 << 10, options.log.segmentSize);
  options.onMessage = [this, id](std::string_view content, pg::Lsn commitEnd) {
    if (id != catalog::kSharedFeed) return;
    barriers_.onMessage(content, commitEnd);
    if (!content.empty()) hurry();
  };
  options.onAdvance = [this] { barriers_.onProgress(); };
  options.onFailure = options_.onFailure;

  auto feed = std::make_shared<feed::Feed>(resources_.catalog, connection, std::move(options));
  if (feed->endsAtGap()) {
    for (const StreamId reader : readers)
      stream::Stream(resources_, *groups_, reader, {feed.get()}, [](bool) {}).saveBeforeGap();
  }
  feed->start();
  return feed;
}

std::shared_ptr<stream::Stream> StreamRegistry::open(StreamId id, bool isDedicated) {
  if (auto running = find(id)) return running;
  const std::lock_guard opening(opening_);
  if (auto running = find(id)) return running;

  if (isDedicated && !catalog::hasStream(*resources_.catalog.acquire(), id)) throw server::StreamDropped();
  const auto member = std::make_shared<Member>();
  member->feed = isDedicated ? startFeed(*resources_.catalog.acquire(), id, {id}) : sharedFeed_;
  if (isDedicated) member->dedicatedWorker = std::make_unique<scheduler::WorkerPool>(1);
  member->task = std::make_unique<scheduler::WorkerPool::Task>(
      member->dedicatedWorker ? *member->dedicatedWorker : shared_.workers, [this, self = member.get()] {
        const stream::Next next = self->stream->step();
        ++resources_.changeCount;
        barriers_.onProgress();
        return next;
      });
  member->stream = std::make_unique<stream::Stream>(resources_, *groups_, id, std::vector{member->feed.get()},
                                                    [this, task = member->task.get()](bool isUrgent) {
                                                      ++resources_.changeCount;
                                                      task->wake(isUrgent);
                                                    });
  member->task->start();

  {
    const std::lock_guard lock(mutex_);
    members_[id] = member;
    if (member->dedicatedWorker) dedicated_[id] = member.get();
    ++resources_.changeCount;
  }
  // A DROP that came meanwhile found nothing to remove, and would leave the slot.
  if (isDedicated) removeIfGone(id);
  return {member, member->stream.get()};
}

void StreamRegistry::hurry() {
  shared_.workers.hurry();
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : dedicated_) member->dedicatedWorker->hurry();
}

std::shared_ptr<stream::Stream> StreamRegistry::find(StreamId id) {
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(id);
  if (found == members_.end()) return nullptr;
  return {found->second, found->second->stream.get()};
}

void StreamRegistry::removeIfGone(StreamId id) {
  const std::lock_guard removing(removing_);
  tryToRemove(id);
}

void StreamRegistry::finishRemovals() {
  const std::lock_guard removing(removing_);
  for (auto next = leaving_.begin(); next != leaving_.end();) tryToRemove((next++)->first);
}

void StreamRegistry::tryToRemove(StreamId id) {
  std::shared_ptr<Member>& member = leaving_[id];
  try {
    if (!member && !catalog::hasStream(*resources_.catalog.acquire(), id)) {
      const std::lock_guard lock(mutex_);
      if (auto node = members_.extract(id)) member = std::move(node.mapped());
      dedicated_.erase(id);
      ++resources_.changeCount;
    }
    if (member) cleanUp(id, *member);
    leaving_.erase(id);
  } catch (const state::Corruption& corruption) {
    resources_.onCorruption(corruption);
  } catch (const std::exception& error) {
    logging::debug(fmt::format("cannot clean up after stream {} now: {}", id, error.what()));
  }
}

void StreamRegistry::cleanUp(StreamId id, Member& member) {
  barriers_.onProgress();
  if (const auto group = member.stream->group()) group->execute(id, stream::command::Retire{});
  member.stream->execute(stream::command::Retire{});
  if (member.dedicatedWorker) {
    member.feed->stop();
    const auto connection = resources_.catalog.acquire();
    catalog::dropSlot(*connection, member.feed->slot());
    catalog::forgetUnusedFeeds(*connection);
    std::error_code error;
    std::filesystem::remove_all(logDirectory(id), error);
    if (error)
      logging::warning(fmt::format("cannot remove {}: {}", logDirectory(id).string(), error.message()));
  }
  member.stream->execute(stream::command::DropState{});
}

std::map<StreamId, std::shared_ptr<stream::Stream>> StreamRegistry::streams() const {
  std::map<StreamId, std::shared_ptr<stream::Stream>> streams;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : members_) streams[id] = {member, member->stream.get()};
  return streams;
}

std::map<int64_t, std::shared_ptr<feed::Feed>> StreamRegistry::feeds() const {
  std::map<int64_t, std::shared_ptr<feed::Feed>> feeds{{catalog::kSharedFeed, sharedFeed_}};
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : dedicated_) feeds[id] = member->feed;
  return feeds;
}

}  // namespace domino::service
