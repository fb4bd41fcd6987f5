#include "runtime/feed/feed.h"

#include <fmt/core.h>
#include <pthread.h>

#include <utility>

#include "runtime/catalog/slots.h"
#include "runtime/catalog/sources.h"
#include "runtime/system/logging.h"

namespace domino::feed {

namespace {

constexpr uint64_t kBacklogBytes = 8 << 20;

decoder::Options completed(pg::Connection& connection, const FeedOptions& feed) {
  decoder::Options options = feed.decoder;
  options.slot = catalog::slotName(connection, feed.id);
  options.publications.assign(catalog::kPublications.begin(), catalog::kPublications.end());
  options.eventsTable = catalog::eventsTable(connection);
  return options;
}

}  // namespace

Feed::Feed(pg::ConnectionPool& connections, pg::Connection& connection, FeedOptions options)
    : connections_(connections),
      options_(std::move(options)),
      log_(options_.directory, options_.log),
      check_(std::make_unique<LineageCheck>(connection, options_.decoder = completed(connection, options_),
                                            options_.id, options_.directory, log_)),
      lineage_(check_->known().value_or(Lineage{})),
      end_(log_.end()) {
  followsStandbys_ =
      connection.execute("SELECT current_setting('synchronized_standby_slots', true) <> ''").boolean(0, 0);
  decoder::Listener& listener = *this;
  decoder_ = std::make_unique<decoder::Decoder>(options_.decoder, log_, listener);
}

Feed::~Feed() {
  stop();
}

bool Feed::endsAtGap() const {
  return check_ && check_->gap() && check_->known();
}

bool Feed::isSound() const {
  return !check_ || check_->isSound();
}

void Feed::start() {
  lineage_ = check_->closeGap();
  gap_ = check_->gap().value_or("");
  firstConfirmed_ = check_->confirmed();
  check_.reset();
  if (!gap_.empty())
    logging::warning(fmt::format("there is a gap in the changes from slot {}: {}", slot(), gap_));
  {
    std::lock_guard lock(mutex_);
    end_ = log_.end();
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "decoder");
    try {
      decoder_->run(stop);
    } catch (...) {
      options_.onFailure(std::current_exception());
    }
  });
}

void Feed::stop() {
  thread_ = {};
  try {
    // A table may stand past the log's last tick. If a gap follows, only the stored end shows that nothing
    // lay between.
    log_.sync();
  } catch (const std::system_error& error) {
    logging::warning(fmt::format("the end of the TLog is not durable: {}", error.what()));
  }
}

void Feed::stopAt(pg::Connection& connection, Lsn position) {
  {
    std::unique_lock lock(mutex_);
    moved_.wait_for(lock, std::chrono::seconds(1), [&] { return end_ > position; });
  }
  stop();
  catalog::advanceSlot(connection, slot(), std::min(log_.durable(), confirmLimit()));
}

Lsn Feed::end() const {
  std::lock_guard lock(mutex_);
  return end_;
}

Lsn Feed::awaitPresent(const std::function<void()>& poll) {
  const Lsn marker = catalog::emitMarker(*connections_.acquire());
  for (;; poll()) {
    std::unique_lock lock(mutex_);
    if (moved_.wait_for(lock, std::chrono::milliseconds(50), [&] { return end_ > marker; })) return end_;
  }
}

void Feed::flushCommits(const std::function<void()>& poll) {
  followsStandbys_ && !check_ ? awaitPresent(poll) : catalog::emitMarker(*connections_.acquire());
}

bool Feed::isBacklogged() const {
  return counters().serverEnd > end() + kBacklogBytes;
}

bool Feed::couldTrimPast(Lsn position) const {
  return position < log_.positionKeeping(options_.log.segmentSize);
}

bool Feed::hasReaders(Oid table) const {
  std::lock_guard lock(mutex_);
  return readers_.contains(table);
}

void Feed::trim(uint64_t keepSize, const std::function<void()>& makeCheckpointsDurable) {
  if (log_.size() <= options_.log.segmentSize && log_.size() <= keepSize) return;
  const Lsn begin = log_.begin();
  Lsn needed = log_.durable();
  {
    std::lock_guard lock(mutex_);
    for (const Subscription* subscription : subscriptions_) {
      if (subscription->pin_) needed = std::min(needed, *subscription->pin_);
    }
  }
  needed = std::max(needed, std::min({log_.positionKeeping(keepSize), log_.durable(), confirmLimit()}));
  if (needed <= begin) return;
  makeCheckpointsDurable();
  log_.trim(needed);
}

size_t Feed::onTick(Lsn end, std::span<const Oid> tables) {
  size_t readers = 0;
  {
    std::lock_guard lock(mutex_);
    const auto wakeReadersOf = [&](Oid table) {
      const auto found = readers_.find(table);
      if (found == readers_.end()) return;
      for (Subscription* reader : found->second) {
        if (reader->wanted_ == end) continue;
        // One that was idle need not look at the ticks that did not wake it.
        reader->applied_ = reader->reachedLocked();
        // One that is behind goes on by itself.
        if (std::exchange(reader->wanted_, end) <= reader->applied_) reader->wake_();
        ++readers;
      }
    };
    for (Oid table : tables) wakeReadersOf(readers_.contains(table) ? table : Subscription::kUnreadTable);
    if (!tables.empty()) wakeReadersOf(Subscription::kAnyTable);
    end_ = end;
  }
  moved_.notify_all();
  options_.onAdvance();
  return readers;
}

void Feed::onAdvance(Lsn end) {
  onTick(end, {});
}

void Feed::onMessage(std::string_view content, Lsn commitEnd) {
  if (options_.onMessage) options_.onMessage(content, commitEnd);
}

void Feed::onSynchronousStandby(bool isOne) {
  if (!isOne) return;
  logging::warning(
      "the server counts Domino as a synchronous standby, so commits wait for it; "
      "name the real standbys in synchronous_standby_names");
}

Lsn Feed::confirmLimit() {
  std::lock_guard lock(mutex_);
  Lsn limit = end_;
  for (const Subscription* holder : holdingSlot_) limit = std::min(limit, holder->reachedLocked());
  return limit;
}

Feed::Subscription::Subscription(Feed& feed, std::function<void()> wake)
    : feed_(feed), wake_(std::move(wake)) {
  std::lock_guard lock(feed_.mutex_);
  feed_.subscriptions_.insert(this);
  feed_.holdingSlot_.insert(this);
}

Feed::Subscription::~Subscription() {
  std::lock_guard lock(feed_.mutex_);
  leaveTables();
  feed_.subscriptions_.erase(this);
  feed_.holdingSlot_.erase(this);
}

void Feed::Subscription::leaveTables() {
  for (Oid table : tables_) {
    const auto found = feed_.readers_.find(table);
    found->second.erase(this);
    if (found->second.empty()) feed_.readers_.erase(found);
  }
}

void Feed::Subscription::follow(const std::set<Oid>& tables, Lsn position) {
  std::lock_guard lock(feed_.mutex_);
  leaveTables();
  tables_ = tables;
  for (Oid table : tables_) feed_.readers_[table].insert(this);
  applied_ = position;
  wanted_ = feed_.end_;
}

void Feed::Subscription::advance(Lsn position) {
  std::lock_guard lock(feed_.mutex_);
  applied_ = std::max(applied_, position);
}

void Feed::Subscription::stand(Lsn position) {
  std::lock_guard lock(feed_.mutex_);
  leaveTables();
  tables_.clear();
  applied_ = position;
  wanted_ = kAnywhere;
}

Lsn Feed::Subscription::reached() const {
  std::lock_guard lock(feed_.mutex_);
  return reachedLocked();
}

bool Feed::Subscription::isCaughtUp() const {
  std::lock_guard lock(feed_.mutex_);
  return wanted_ <= applied_;
}

void Feed::Subscription::pin(std::optional<Lsn> position) {
  std::lock_guard lock(feed_.mutex_);
  pin_ = position;
}

void Feed::Subscription::holdSlot(bool hold) {
  std::lock_guard lock(feed_.mutex_);
  if (hold) {
    feed_.holdingSlot_.insert(this);
  } else {
    feed_.holdingSlot_.erase(this);
  }
}

}  // namespace domino::feed
