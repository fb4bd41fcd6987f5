#include "runtime/shards/nodes/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/server/errors.h"
#include "runtime/shards/nodes/visit.h"
#include "runtime/system/logging.h"
#include "runtime/system/units.h"

namespace domino::shards {
namespace {

/// How long a node may be away while a lost spool is read from it again.
constexpr double kPatienceSeconds = 30;

}  // namespace

Node::Node(Setting setting, const catalog::NodeAddress& address, const catalog::NodeRecord& record,
           Survey survey)
    : setting_(std::move(setting)),
      id_(address.id),
      address_(address),
      record_(record),
      survey_(std::move(survey)) {
  status_.slot = site().slot();
  if (record.epoch != 0) spool_ = std::make_shared<tlog::Log>(directoryOf(record.epoch));
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Node::~Node() {
  thread_.request_stop();
  {
    const std::lock_guard lock(mutex_);
    if (sockets_) sockets_->cutAll();
  }
  thread_.join();
}

std::filesystem::path Node::directoryOf(int64_t epoch) const {
  return setting_.directory / std::to_string(epoch);
}

void Node::give(Order order) {
  const catalog::NodeAddress* address = order.demand->needs.findNode(id_);
  const std::lock_guard lock(mutex_);
  if (address) {
    const bool hasMoved = address->isDefined && address->options != address_.options;
    if (hasMoved && sockets_) sockets_->cutAll();
    if (hasMoved && !former_)
      former_.emplace(address_, setting_.catalog.endpoint().conninfo, setting_.prefix);
    // One that is no longer defined is cleared where it was.
    const catalog::NodeAddress before = std::exchange(address_, *address);
    if (!address->isDefined) address_.options = before.options;
    status_.isCleared &= address->readers.empty();
  }
  order_ = std::move(order);
  alarm_.ring();
}

Site Node::site() const {
  const std::lock_guard lock(mutex_);
  return {address_, setting_.catalog.endpoint().conninfo, setting_.prefix};
}

pg::Connection Node::connect() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<pg::Sockets> sockets = sockets_;
  lock.unlock();
  return site().connect(sockets);
}

void Node::run(const std::stop_token& stop) {
  for (int attempts = 0; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    const bool isNeeded = !address_.readers.empty();
    const bool hasWork = order_.demand && !status_.isCleared;
    const Round round = order_.round;
    sockets_ = std::make_shared<pg::Sockets>();
    lock.unlock();
    const auto began = std::chrono::steady_clock::now();
    try {
      if (hasWork && !stop.stop_requested()) isNeeded ? Visit(*this, site()).run(stop) : clear(site());
      if (hasWork) continue;
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) noteError(server::asSqlError(error), round);
    }
    if (std::chrono::steady_clock::now() - began > std::chrono::seconds(2)) attempts = 0;
    // Orders come too often to try again at each.
    Alarm never;
    (hasWork ? never : alarm_).wait(stop, delayAfter(attempts++));
  }
}

void Node::clear(const Site& site) {
  catalog::endNodeEpoch(*setting_.catalog.acquire(), id_);
  std::unique_lock lock(mutex_);
  record_.epoch = 0;
  spool_.reset();
  news_ = {};
  const catalog::NodeAddress address = address_;
  lock.unlock();
  try {
    if (address.options.empty() && !address.isDefined) throw pg::Error("it is no longer defined", "08006");
    pg::Connection node = site.connect(sockets_);
    site.clear(node, survey_);
  } catch (const pg::Error& error) {
    if (address.isDefined) throw;
    logging::warning(fmt::format("node {} may still have slot {}, which keeps its WAL: {}", address.name,
                                 site.slot(), error.what()));
  }
  lock.lock();
  status_.isCleared = address_.readers.empty();
}

void Node::noteError(std::optional<pg::Error> error, Round round) {
  {
    const std::lock_guard lock(mutex_);
    if (error && (!status_.error || std::string_view(status_.error->what()) != error->what()))
      logging::warning(fmt::format("waiting for node {}: {}", address_.name, error->what()));
    if (error && !status_.error) status_.since = secondsSince1970();
    status_.error = std::move(error);
    status_.round = round;
  }
  moved_.notify_all();
  setting_.onProgress();
}

Node::News Node::takeNews() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {news_.spool});
}

void Node::noteCut(const catalog::NodeRecord& record) {
  const std::lock_guard lock(mutex_);
  if (record.epoch != record_.epoch) return;
  record_.position = record.position;
  record_.pending = record.pending;
}

void Node::release(int64_t epoch, Lsn position) {
  std::unique_lock lock(mutex_);
  if (epoch != record_.epoch || !spool_) return;
  released_ = std::max(released_, position);
  const std::shared_ptr<tlog::Log> spool = spool_;
  lock.unlock();
  spool->trim(std::min(position, spool->durable()));
}

void Node::abandonSpool() {
  const std::lock_guard lock(mutex_);
  record_.epoch = 0;
  news_ = {};
  if (sockets_) sockets_->cutAll();
}

std::shared_ptr<const tlog::Log> Node::awaitSpool(int64_t epoch, Lsn position, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (record_.epoch == epoch && spool_) {
    if (spool_->end() >= position) return spool_;
    // The streams that do not read it must go on, but a restart of the node should cost no history.
    if (status_.error && secondsSince1970() - status_.since > kPatienceSeconds) break;
    if (stop.stop_requested()) throw Interrupted();
    moved_.wait_for(lock, std::chrono::milliseconds(50));
  }
  return nullptr;
}

Node::Status Node::status() const {
  const std::lock_guard lock(mutex_);
  Status status = status_;
  status.name = address_.name;
  status.decoded = spool_ ? spool_->end() : 0;
  return status;
}

size_t Node::onTick(Lsn, std::span<const Oid>) {
  moved_.notify_all();
  setting_.onProgress();
  // So that ticks come about as often as cuts.
  constexpr size_t kReaders = 200;
  return kReaders;
}

Lsn Node::confirmLimit() {
  const std::lock_guard lock(mutex_);
  return released_;
}

}  // namespace domino::shards
