#include "runtime/stream/driver/lanes.h"

#include <mutex>
#include <stdexcept>
#include <utility>

#include "ir/distribution.h"

namespace domino::driver {

namespace {

constexpr size_t kMostWaitingBytes = 4 << 20;
constexpr uint64_t kLeastSharedRows = 1000;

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

Lanes::Lanes(const codegen::Program& program, state::Store& store, Host& host, Parallelism parallelism)
    : parallelism_(std::move(parallelism)) {
  if (parallelism_.lanes == 1) {
    graphs_.emplace_back(program, store, host);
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
    graphs_.emplace_back(program, store.lane(lane), *sharedHost_);
}

void Lanes::push(OperatorId source, kernel::Oid partition, const Slice& rows, bool present,
                 std::shared_ptr<const void> owner, size_t bytes) {
  if (graphs_.size() == 1) return first().push(source, partition, rows, present);
  const bool canWait = owner != nullptr;
  waiting_.push_back({source, partition, rows.batch, rows.begin, rows.end, present, std::move(owner)});
  waitingRows_ += rows.end - rows.begin;
  waitingBytes_ += bytes;
  if (!canWait || waitingBytes_ >= kMostWaitingBytes) drain();
}

void Lanes::drain() {
  if (waiting_.empty()) return;
  forEach(waitingRows_, [this](size_t lane) { feed(lane); });
  unflushedRows_ += std::exchange(waitingRows_, 0);
  waitingBytes_ = 0;
  discard(waiting_);
}

void Lanes::feed(uint32_t lane) {
  Marks marks;
  for (size_t i = 0; i < waiting_.size(); ++i) {
    const Waiting& next = waiting_[i];
    Slice rows{next.batch, next.begin, next.end};
    if (!keys_.empty()) {
      markLane(next.batch, next.end, keys_.at(next.source), lane, parallelism_.lanes, marks);
      rows.marks = &marks;
    } else if (i % parallelism_.lanes != lane) {
      continue;
    }
    graphs_[lane].push(next.source, next.partition, rows, next.present);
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

}  // namespace domino::driver
