#include "runtime/shards/cluster.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "runtime/catalog/slots.h"
#include "runtime/server/errors.h"
#include "runtime/shards/cut/spool.h"

namespace domino::shards {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Each cut costs the catalog's database a commit.
constexpr auto kLeastSpacing = 4ms;
constexpr size_t kMostRounds = 256;

template <typename Map>
void keepLast(Map& map) {
  while (map.size() > kMostRounds) map.erase(map.begin());
}

}  // namespace

void Cluster::start() {
  const std::lock_guard lock(cutting_);
  prefix_ = catalog::nodePrefix(*setting_.catalog.acquire());
  refresh();
  announce();
  std::filesystem::create_directories(setting_.directory);
  for (const auto& entry : std::filesystem::directory_iterator(setting_.directory)) {
    const auto owns = [&](const auto& node) { return std::to_string(node.first) == entry.path().filename(); };
    if (std::ranges::none_of(nodes_, owns)) std::filesystem::remove_all(entry.path());
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Cluster::Nodes Cluster::nodes() const {
  const std::lock_guard lock(mutex_);
  return nodes_;
}

std::shared_ptr<const Demand> Cluster::demand() const {
  const std::lock_guard lock(mutex_);
  return demand_;
}

Round Cluster::requestRound(bool surveys) {
  const std::lock_guard lock(mutex_);
  const Round round = round_ + 1;
  if (surveys) surveyRound_ = round;
  round_ = round;
  alarm_.ring();
  return round;
}

void Cluster::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "cutter");
  Clock::time_point due = Clock::now() + 1s;
  for (Clock::duration rest{}; alarm_.wait(stop, rest);) {
    while (waiting_ > 0 && !stop.stop_requested()) std::this_thread::sleep_for(1ms);
    const Clock::time_point began = Clock::now();
    std::unique_lock lock(cutting_);
    if (hasFailed_) return;
    rest = 1h;
    try {
      const bool isDue = !nodes_.empty() && began >= due;
      if (isDue || surveyRound_ > demandRound_) refresh();
      if (nodes_.empty()) continue;
      if (isDue) {
        due = began + 1s;
        cutter_.release();
      }
      announce();
      const bool hasMore = cutter_.read();
      std::set<NodeId> all;
      for (const auto& [id, node] : nodes_) all.insert(id);
      const Cutter::Outcome outcome = cut(all);
      if (outcome.need != Cutter::Outcome::Need::None)
        requestRound(outcome.need == Cutter::Outcome::Need::Survey);
      noteRounds();
      rest = hasMore && outcome.isWritten ? 0ms : outcome.waits ? 10ms : 1s;
      lock.unlock();
      if (outcome.isWritten) std::this_thread::sleep_until(began + kLeastSpacing);
    } catch (const std::exception& error) {
      if (!server::isTransient(error)) return setting_.onFailure(std::current_exception());
      rest = 100ms;
    }
  }
}

Cutter::Outcome Cluster::cut(const std::set<NodeId>& nodes) try {
  return cutter_.cut(nodes);
} catch (const std::exception&) {
  hasFailed_ = true;
  setting_.onFailure(std::current_exception());
  throw;
}

void Cluster::refresh() {
  const Round round = round_;
  const auto connection = setting_.catalog.acquire();
  const auto demand = std::make_shared<const Demand>(readDemand(*connection));
  Nodes nodes = nodes_;
  for (const catalog::NodeAddress& address : demand->needs.nodes) {
    const std::filesystem::path directory = setting_.directory / std::to_string(address.id);
    if (!cutter_.tracks().contains(address.id)) {
      const catalog::NodeRecord record = catalog::readNode(*connection, address.id);
      const auto onProgress = [this] { alarm_.ring(); };
      nodes[address.id] = std::make_shared<Node>(
          Node::Setting{setting_.catalog, directory, prefix_, setting_.decoder, onProgress}, address, record,
          parseRoutes(record.routes).survey);
      cutter_.tracks().try_emplace(address.id, nodes[address.id], address, record);
    } else if (address.readers.empty() && nodes.at(address.id)->status().isCleared) {
      catalog::forgetNode(*connection, address.id);
      nodes.erase(address.id);
      cutter_.tracks().erase(address.id);
      std::filesystem::remove_all(directory);
    }
    const std::lock_guard lock(mutex_);
    nodes_ = nodes;
  }
  cutter_.setDemand(demand, round);
  announced_ = 0;
  const std::lock_guard lock(mutex_);
  demand_ = demand;
  demandRound_ = round;
}

// A round with a survey begins only once the demand has been read for it.
void Cluster::announce() {
  std::unique_lock lock(mutex_);
  const bool isReady = surveyRound_ <= demandRound_;
  const Round round = isReady ? round_.load() : demandRound_;
  lastSurveyRound_ = isReady ? surveyRound_.load() : demandRound_;
  lock.unlock();
  if (std::exchange(announced_, round) == round) return;
  for (const auto& [id, node] : nodes_) node->give({demand_, round, lastSurveyRound_});
}

void Cluster::noteRounds() {
  std::optional<Lsn> position;
  for (auto& [id, track] : cutter_.tracks()) {
    const Round round = track.cutRound();
    std::unique_lock lock(mutex_);
    const std::map<Round, Lsn>& known = cutRounds_[id];
    const Round last = known.empty() ? 0 : known.rbegin()->first;
    lock.unlock();
    if (round <= last || last >= surveyRound_ || track.hasUntoldHarm()) continue;
    if (!position) position = catalog::emitMarker(*setting_.catalog.acquire());
    lock.lock();
    cutRounds_[id][round] = *position;
    keepLast(cutRounds_[id]);
  }
  if (position) setting_.onChange();
}

uint64_t Cluster::splice(std::string_view cut, tlog::Commit commit, tlog::Log& log) {
  const Nodes all = nodes();
  const auto findSpool = [&](const Cut::Piece& piece) {
    return all.contains(piece.node) ? all.at(piece.node)->awaitSpool(piece.epoch, piece.to, setting_.stopping)
                                    : nullptr;
  };
  return shards::splice(parseCut(cut), findSpool, commit, log);
}

std::optional<Lsn> Cluster::presentFor(catalog::StreamId stream, Lsn marker) {
  std::unique_lock lock(mutex_);
  const auto isRead = [&](const catalog::NodeAddress& node) { return node.readers.contains(stream); };
  if (std::ranges::none_of(demand_->needs.nodes, isRead)) return marker;
  const auto sync = syncs_.lower_bound(marker);
  if (sync == syncs_.end()) {
    lock.unlock();
    const Round round = requestRound(/*surveys=*/true);
    lock.lock();
    syncs_[marker] = round;
    keepLast(syncs_);
    return std::nullopt;
  }
  if (demandRound_ < sync->second) return std::nullopt;
  for (const catalog::NodeAddress& node : demand_->needs.nodes) {
    if (!isRead(node)) continue;
    const auto cut = cutRounds_[node.id].lower_bound(sync->second);
    if (cut == cutRounds_[node.id].end()) return std::nullopt;
    marker = std::max(marker, cut->second);
  }
  return marker;
}

std::optional<Node::Status> Cluster::troubleOf(catalog::StreamId stream) const {
  const std::lock_guard lock(mutex_);
  for (const catalog::NodeAddress& address : demand_->needs.nodes) {
    if (!address.readers.contains(stream)) continue;
    if (Node::Status status = nodes_.at(address.id)->status(); status.error) return status;
  }
  return std::nullopt;
}

std::map<NodeId, Node::Status> Cluster::statuses() const {
  std::map<NodeId, Node::Status> all;
  for (const auto& [id, node] : nodes()) all[id] = node->status();
  return all;
}

}  // namespace domino::shards
