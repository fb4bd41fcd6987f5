#include "tests/decoder/rig.h"

#include <utility>

#include "kernel/wire.h"
#include "runtime/postgres/lsn.h"
#include "tests/support/wait.h"

namespace domino::decoder {

namespace {

using Row = Rig::Contents::value_type;

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

Row wireOf(const tlog::Rows& rows, uint32_t index) {
  Row row(rows.header.size());
  for (size_t i = 0; i < row.size(); ++i) {
    kernel::Datum value{};
    if (kernel::readColumn(rows.batch.columns[i], rows.header[i].rep, index, value)) {
      kernel::appendWire(row[i].emplace(), rows.header[i].rep, value);
    }
  }
  return row;
}

/// For columns of integer and text.
std::string show(const tlog::Rows& rows, uint32_t index) {
  std::string text;
  for (size_t i = 0; i < rows.header.size(); ++i) {
    kernel::Datum value{};
    text += i == 0 ? "" : ", ";
    if (!kernel::readColumn(rows.batch.columns[i], rows.header[i].rep, index, value)) {
      text += "NULL";
    } else {
      text += rows.header[i].rep == kernel::Rep::Int32 ? std::to_string(value.int32)
                                                       : std::string(value.bytes.view());
    }
  }
  return "(" + text + (rows.hasOldRows ? ")" : ") partial");
}

}  // namespace

Rig::Rig(const std::string& schema, testing::Cluster& cluster) : database(cluster) {
  sql.execute(schema);
  sql.execute(R"(
      CREATE TABLE events (relation oid, kind text, payload bytea);
      CREATE PUBLICATION "the ""rig's"" tables";
      DO $$ DECLARE t regclass; BEGIN
        FOR t IN SELECT oid FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace LOOP
          EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', t);
          EXECUTE format('ALTER PUBLICATION "the ""rig''s"" tables" ADD TABLE %s', t);
        END LOOP;
      END $$)");
  options = {.endpoint = {database.conninfo()},
             .slot = database.name(),
             .publications = {"the \"rig's\" tables"},
             .eventsTable = static_cast<Oid>(std::stoul(ask("SELECT 'events'::regclass::oid"))),
             .syncInterval = std::chrono::milliseconds(10)};
  reopenLog();
  log->reset(pg::parseLsn(
      ask("SELECT lsn FROM pg_create_logical_replication_slot(current_database(), 'pgoutput')")));
}

Rig::~Rig() {
  stop();
}

void Rig::start() {
  ended_ = false;
  decoder_.emplace(options, *log, *this);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      decoder_->run(stop);
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    ended_ = true;
  });
}

std::string Rig::stop() {
  thread_ = {};
  return std::exchange(failure_, {});
}

void Rig::reopenLog(const tlog::LogOptions& logOptions) {
  log.reset();
  log.emplace(folder.path(), logOptions);
}

Lsn Rig::catchUp() {
  Lsn marker = pg::parseLsn(ask("SELECT pg_logical_emit_message(true, 'domino', 'caught up')"));
  bool settled = testing::waitUntil([&] { return marked_ > marker || ended_; });
  if (!settled || ended_) throw std::runtime_error("the decoder did not catch up: " + stop());
  return marked_;
}

Lsn Rig::confirmed() {
  return pg::parseLsn(
      ask("SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = current_database()"));
}

std::vector<std::string> Rig::messages() {
  std::lock_guard lock(mutex_);
  return messages_;
}

std::vector<std::shared_ptr<const tlog::Tick>> Rig::ticks() const {
  std::vector<std::shared_ptr<const tlog::Tick>> all;
  tlog::Log::Reader reader(*log, log->begin());
  while (std::shared_ptr<const tlog::Tick> tick = reader.next()) all.push_back(tick);
  return all;
}

Rig::Lines Rig::changes() {
  constexpr const char* kSigns[] = {"+ ", "- ", "> ", "< "};
  Lines lines;
  for (const auto& tick : ticks()) {
    for (const tlog::Frame& frame : tick->frames) {
      std::string table = sql.prepared("SELECT $1::oid::regclass", {frame.table}).text(0, 0);
      if (frame.kind == tlog::Frame::Kind::Truncate) {
        lines.push_back("truncate " + table);
      } else if (frame.kind == tlog::Frame::Kind::Event) {
        tlog::Event event = log->loadEvent(frame);
        lines.push_back("event " + table + " " + event.kind + " " + event.payload);
      } else {
        std::shared_ptr<const tlog::Rows> rows = log->load(frame);
        for (uint32_t i = 0; i < rows->batch.rows; ++i) {
          lines.push_back(kSigns[static_cast<int>(rows->batch.changes[i])] + table + " " + show(*rows, i));
        }
      }
    }
  }
  return lines;
}

Rig::Contents Rig::replayed(const std::string& table) {
  auto oid = static_cast<Oid>(sql.query("SELECT $1::regclass::oid", {table}).integer(0, 0));
  Contents contents;
  for (const auto& tick : ticks()) {
    for (const tlog::Frame& frame : tick->frames) {
      if (frame.table != oid) continue;
      if (frame.kind == tlog::Frame::Kind::Truncate) contents.clear();
      if (frame.kind != tlog::Frame::Kind::Rows) continue;
      std::shared_ptr<const tlog::Rows> rows = log->load(frame);
      require(rows->hasOldRows && rows->batch.rows <= kernel::kBatchRows, "a frame is partial or too long");
      for (uint32_t i = 0; i < rows->batch.rows; ++i) {
        if (static_cast<int>(rows->batch.changes[i]) & 1) {
          require(!contents.extract(wireOf(*rows, i)).empty(), "a row is retracted that was never added");
        } else {
          contents.insert(wireOf(*rows, i));
        }
      }
    }
  }
  return contents;
}

Rig::Contents Rig::stored(const std::string& table) {
  pg::Result result = sql.query("TABLE " + table, {}, pg::Format::Binary);
  Contents contents;
  for (int i = 0; i < result.rows(); ++i) {
    Row row(result.columns());
    for (int column = 0; column < result.columns(); ++column) {
      if (!result.isNull(i, column)) row[column] = result.text(i, column);
    }
    contents.insert(std::move(row));
  }
  return contents;
}

size_t Rig::onTick(Lsn end, std::span<const Oid> tables) {
  std::lock_guard passing(gate);
  require(log->end() == end && !tables.empty(), "a tick was reported that the log does not show");
  return 1;
}

void Rig::onAdvance(Lsn end) {
  require(log->end() == end, "an advance was reported that the log does not show");
}

void Rig::onMessage(std::string_view content, Lsn commitEnd) {
  require(log->end() >= commitEnd, "a message was reported ahead of the log");
  std::lock_guard lock(mutex_);
  if (content == "caught up") {
    marked_ = commitEnd;
  } else {
    messages_.emplace_back(content);
  }
}

}  // namespace domino::decoder
