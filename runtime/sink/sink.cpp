#include "runtime/sink/sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "runtime/sink/direct_copy.h"
#include "runtime/sink/layout.h"
#include "runtime/sink/table_scan.h"
#include "runtime/sink/transport.h"

namespace domino::sink {
namespace {

using kernel::Record;

/// A step beyond either limit is not worth trying as one request.
constexpr uint64_t kSmallStepRecords = 32 << 10;
constexpr uint64_t kSmallStepBytes = 1 << 20;
/// From here on, COPY makes up for its further round trips.
constexpr uint64_t kCopyRows = 1000;
constexpr uint64_t kObservedRecords = 1024;

/// In the order in which they are written, so that a key is free before it is taken.
enum class Action { Delete, Update, Insert };

/// Calls `visit(action, row, copies)` for each netted change.
template <typename Visit>
void forEachChange(state::NetBuffer& changes, const Layout& layout, Mode mode, Visit visit) {
  const bool updates = mode == Mode::Fast && layout.unique && layout.access != Layout::Access::Scan &&
                       changes.hasRetractions();
  changes.drain([&](std::span<const Record> records) {
    for (size_t first = 0, end = 1; first < records.size(); first = end++) {
      while (updates && end < records.size() && records[end].key.view() == records[first].key.view()) ++end;
      const auto group = records.subspan(first, end - first);
      if (group.size() == 2 && std::abs(group[0].weight) == 1 && group[1].weight == -group[0].weight) {
        visit(Action::Update, group[group[0].weight > 0 ? 0 : 1].row.view(), 1);
        continue;
      }
      for (const Record& record : group) {
        visit(record.weight < 0 ? Action::Delete : Action::Insert, record.row.view(),
              std::abs(record.weight));
      }
    }
  });
}

void count(Written& written, Action action, uint64_t rows) {
  (action == Action::Delete   ? written.deleted
   : action == Action::Update ? written.updated
                              : written.inserted) += rows;
}

/// The arguments of one call of the write function.
class Statement {
 public:
  explicit Statement(const Layout& layout) : layout_(layout) {}

  /// Takes as many of the copies as fit, which is one at least, and gives their number.
  int64_t add(Action action, std::string_view row, int64_t copies) {
    if (action == Action::Delete) {
      deleted_.addRow(layout_.types, row);
      counts_.addInt64(copies);
      return copies;
    }
    ArrayParameter& rows = action == Action::Update ? updated_ : inserted_;
    int64_t added = 0;
    do {
      rows.addRow(layout_.types, row);
    } while (++added < copies && !isFull());
    return added;
  }

  bool empty() const { return bytes() == 0; }
  bool isFull() const { return bytes() >= kStatementBytes; }

  /// Leaves it empty.
  pg::Connection::Request take(bool endsStep) {
    pg::Connection::Request request{layout_.writeSql, {}};
    for (ArrayParameter* array : {&deleted_, &counts_, &updated_, &inserted_}) {
      request.parameters.push_back(array->take());
    }
    request.parameters.emplace_back(endsStep ? "t" : "f");
    request.parameters.emplace_back(layout_.toleratesMissingRows ? "t" : "f");
    return request;
  }
  /// The next statement can be filled while the server runs this one. Nothing else may use the connection
  /// until await().
  void send(pg::Connection& connection, bool endsStep) {
    pg::Connection::Request request = take(endsStep);
    await();
    running_ = std::async(std::launch::async, [&connection, request = std::move(request)] {
      connection.prepared(request.sql, request.parameters);
    });
  }
  void await() {
    if (running_.valid()) running_.get();
  }

 private:
  size_t bytes() const { return deleted_.bytes() + counts_.bytes() + updated_.bytes() + inserted_.bytes(); }

  const Layout& layout_;
  ArrayParameter deleted_;
  ArrayParameter counts_{kernel::oid::Int8};
  ArrayParameter updated_;
  ArrayParameter inserted_;
  std::future<void> running_;
};

}  // namespace

bool needsCare(const pg::Error& error) {
  constexpr std::string_view kUniqueViolation = "23505";
  constexpr std::string_view kExclusionViolation = "23P01";
  return error.sqlState == kMissingRow || error.sqlState == kUniqueViolation ||
         error.sqlState == kExclusionViolation;
}

Sink::Sink(pg::Connection& connection, StreamId stream, const delta::Plan& plan) {
  auto layout = std::make_unique<Layout>(stream, plan);
  // A prepared statement keeps the OIDs of its parameters' types, so a new function needs a new text.
  const pg::Result function = connection.prepared("SELECT $1::regproc::oid, to_regclass($2) IS NULL",
                                                  {layout->writeFunction(), layout->placesView()});
  layout->isDistributed = function.boolean(0, 1);
  if (layout->isDistributed && layout->access == Layout::Access::Scan)
    layout->access = Layout::Access::Digest;
  layout->writeSql =
      fmt::format("SELECT {}($1, $2, $3, $4, $5, $6) -- {}", layout->writeFunction(), function.view(0, 0));
  layout_ = std::move(layout);
}

Sink::Sink(Sink&&) noexcept = default;
Sink& Sink::operator=(Sink&&) noexcept = default;
Sink::~Sink() = default;

bool Sink::isDistributed() const {
  return layout_->isDistributed;
}

void Sink::tolerateMissingRows(bool tolerates) {
  layout_->toleratesMissingRows = tolerates;
}

std::optional<Written> Sink::gather(state::NetBuffer& changes, Requests& requests, Mode mode) const {
  if (changes.addedRecords() > kSmallStepRecords || changes.addedBytes() > kSmallStepBytes)
    return std::nullopt;
  if (layout_->access == Layout::Access::Scan && changes.hasRetractions()) return std::nullopt;
  Statement statement(*layout_);
  Written written;
  const auto isSmall = [&] { return written.inserted < kCopyRows && !statement.isFull(); };
  forEachChange(changes, *layout_, mode, [&](Action action, std::string_view row, int64_t copies) {
    count(written, action, copies);
    if (isSmall()) statement.add(action, row, copies);
  });
  if (!isSmall()) return std::nullopt;
  if (!statement.empty()) requests.push_back(statement.take(/*endsStep=*/true));
  return written;
}

Written Sink::write(pg::Connection& connection, state::NetBuffer& changes, Mode mode,
                    const Observer& observe) const {
  Statement statement(*layout_);
  Written written;
  uint64_t sent = 0;
  uint64_t records = 0;
  // Until the first pass has counted them, the changes before netting stand for the total.
  uint64_t total = changes.addedRecords();
  const auto note = [&](int64_t copies) {
    sent += copies;
    if (observe && ++records % kObservedRecords == 0) observe(sent, total);
  };
  // The function keeps the order of the actions within a statement, so one may hold the end of a pass and the
  // start of the next.
  const auto queue = [&](Action action, std::string_view row, int64_t copies) {
    while (copies > 0) {
      copies -= statement.add(action, row, copies);
      if (statement.isFull()) statement.send(connection, /*endsStep=*/false);
    }
  };
  const auto pass = [&](Action wanted, const RowWriter& take) {
    forEachChange(changes, *layout_, mode, [&](Action action, std::string_view row, int64_t copies) {
      if (action != wanted) return;
      take(row, copies);
      note(copies);
    });
  };

  const bool byScan = layout_->access == Layout::Access::Scan;
  forEachChange(changes, *layout_, mode, [&](Action action, std::string_view row, int64_t copies) {
    count(written, action, copies);
    if (action == Action::Delete && !byScan) queue(action, row, copies);
    note(action == Action::Delete ? copies : 0);
  });
  total = written.total();
  if (byScan && written.deleted > 0) deleteByScan(connection, *layout_, changes);
  if (written.updated > 0) {
    pass(Action::Update, [&](std::string_view row, int64_t copies) { queue(Action::Update, row, copies); });
  }
  bool copied = false;
  if (written.inserted >= kCopyRows && !layout_->isDistributed) {
    if (!statement.empty()) statement.send(connection, /*endsStep=*/false);
    statement.await();
    copied = copyDirectly(connection, *layout_, [&](const RowWriter& copy) { pass(Action::Insert, copy); });
  }
  if (written.inserted > 0 && !copied) {
    pass(Action::Insert, [&](std::string_view row, int64_t copies) { queue(Action::Insert, row, copies); });
  }
  statement.send(connection, /*endsStep=*/true);
  statement.await();
  return written;
}

void Sink::readPresent(pg::Connection& connection, state::NetBuffer& changes) const {
  retractTable(connection, *layout_, changes);
}

std::vector<pg::Result> commitRequests(pg::Connection& connection, Requests requests, bool durable) {
  requests.push_back({"SELECT set_config('synchronous_commit', $1, true)", {durable ? "on" : "off"}});
  return connection.pipeline(requests);
}

}  // namespace domino::sink
