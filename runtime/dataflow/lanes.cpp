#include "runtime/dataflow/lanes.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "ir/distribution.h"

namespace domino::dataflow {

namespace {

constexpr size_t kRoundBytes = 4 << 20;
/// Waking the lanes is much of the cost of a round this short. The next may then take this part of the cache.
constexpr auto kShortRound = std::chrono::milliseconds(20);
constexpr size_t kShareOfLargeRound = 32;
constexpr size_t kLargestRoundBytes = 16 << 20;
constexpr uint64_t kLeastSharedRows = 1000;
constexpr size_t kBatchesAtOnce = 2;

/// Lets the lanes at the host one at a time.
class SharedHost : public Host {
 public:
  explicit SharedHost(Host& host) : host_(host) {}

  void output(Records records) override {
    const std::lock_guard lock(mutex_);
    host_.output(records);
  }
  void error(const RowError& error) override {
    const std::lock_guard lock(mutex_);
    host_.error(error);
  }
  std::vector<ServerAnswer> callServer(OperatorId call, std::span<const Bytes> arguments) override {
    const std::lock_guard lock(mutex_);
    return host_.callServer(call, arguments);
  }
  void groupChanged(OperatorId aggregate, std::string_view key, std::string_view state) override {
    const std::lock_guard lock(mutex_);
    host_.groupChanged(aggregate, key, state);
  }
  void poll() override { host_.poll(); }

 private:
  Host& host_;
  std::mutex mutex_;
};

}  // namespace

Lanes::Lanes(const codegen::Program& program, const delta::StateIds& stateIds, state::Store& store,
             Host& host, Parallelism parallelism)
    : parallelism_(std::move(parallelism)),
      largeRoundBytes_(std::clamp(store.database().memory().limit() / kShareOfLargeRound, kRoundBytes,
                                  kLargestRoundBytes)),
      roundBytes_(kRoundBytes) {
  if (parallelism_.lanes == 1) {
    graphs_.emplace_back(program, stateIds, store, host);
    return;
  }
  const delta::Plan& plan = *program.plan;
  const std::optional<delta::Distribution> distribution = delta::distributionOf(plan);
  if (!distribution) throw std::logic_error("a plan that cannot be split was given lanes");
  for (const auto& [source, positions] : *distribution) {
    for (const size_t position : positions)
      keys_[source].push_back({position, plan.columns[program.interfaces[source].tail[position]].type.rep()});
  }
  sharedHost_ = std::make_unique<SharedHost>(host);
  for (uint32_t lane = 0; lane < parallelism_.lanes; ++lane)
    graphs_.emplace_back(program, stateIds, store.lane(lane), *sharedHost_);
}

void Lanes::push(OperatorId source, kernel::Oid partition, const Slice& rows, bool present,
                 std::shared_ptr<const void> owner, size_t bytes) {
  if (graphs_.size() == 1) return first().push(source, partition, rows, present);
  const bool canWait = owner != nullptr;
  waiting_.push_back({source, partition, rows.batch, rows.begin, rows.end, present, std::move(owner)});
  waitingRows_ += rows.end - rows.begin;
  waitingBytes_ += bytes;
  if (!canWait) return drain();
  if (waitingBytes_ < roundBytes_) return;
  const auto began = std::chrono::steady_clock::now();
  drain();
  roundBytes_ = std::chrono::steady_clock::now() - began < kShortRound ? largeRoundBytes_ : kRoundBytes;
}

void Lanes::drain() {
  if (waiting_.empty()) return;
  std::atomic<size_t> taken = 0;
  forEach(waitingRows_, [&](size_t lane) { keys_.empty() ? feedAny(lane, taken) : feed(lane); });
  unflushedRows_ += std::exchange(waitingRows_, 0);
  waitingBytes_ = 0;
  discard(waiting_);
}

void Lanes::feed(uint32_t lane) {
  Marks marks;
  for (const Waiting& next : waiting_) {
    markLane(next.batch, next.end, keys_.at(next.source), lane, parallelism_.lanes, marks);
    graphs_[lane].push(next.source, next.partition, {next.batch, next.begin, next.end, &marks}, next.present);
  }
}

void Lanes::feedAny(uint32_t lane, std::atomic<size_t>& taken) {
  while (true) {
    const size_t first = taken.fetch_add(kBatchesAtOnce);
    if (first >= waiting_.size()) return;
    for (const Waiting& next :
         std::span(waiting_).subspan(first, std::min(kBatchesAtOnce, waiting_.size() - first)))
      graphs_[lane].push(next.source, next.partition, {next.batch, next.begin, next.end}, next.present);
  }
}

void Lanes::flush() {
  drain();
  forEach(std::exchange(unflushedRows_, 0), [this](size_t lane) { graphs_[lane].flush(); });
}

void Lanes::forEach(uint64_t rows, const std::function<void(size_t)>& work) {
  if (rows >= kLeastSharedRows) return parallelism_.share(graphs_.size(), work);
  for (size_t lane = 0; lane < graphs_.size(); ++lane) work(lane);
}

}  // namespace domino::dataflow
