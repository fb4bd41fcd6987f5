#include "runtime/dataflow/operators/entries.h"

#include <xxhash.h>

namespace domino::dataflow {

namespace {

constexpr size_t kHeadingBytes = sizeof(int64_t) + sizeof(uint32_t);
constexpr size_t kDigestBytes = sizeof(XXH128_hash_t);
/// A part ends with the first product that makes it this long.
constexpr size_t kPartBytes = 1024;
constexpr char kRow = 'r';
constexpr char kError = 'e';

struct [[gnu::packed]] Heading {
  Heading(int64_t ticket, uint32_t part) : ticket(__builtin_bswap64(ticket)), part(__builtin_bswap32(part)) {}
  uint64_t ticket;
  uint32_t part;
};
static_assert(sizeof(Heading) == kHeadingBytes);

int64_t ticketOf(std::string_view part) {
  return kernel::loadBigEndian<int64_t>(part.data());
}

bool isFirstPart(std::string_view part) {
  return load<uint32_t>(part.data() + sizeof(int64_t)) == 0;
}

XXH128_hash_t digestOf(Bytes row) {
  return XXH3_128bits(row.data, row.size);
}

void appendProduct(std::string& part, int64_t weight, char kind,
                   std::initializer_list<std::string_view> strings) {
  part.append(bytesOf(weight)).push_back(kind);
  for (const std::string_view text : strings)
    part.append(bytesOf(static_cast<uint32_t>(text.size()))).append(text);
}

std::string_view takeString(std::string_view& bytes) {
  const std::string_view text = bytes.substr(sizeof(uint32_t), load<uint32_t>(bytes.data()));
  bytes.remove_prefix(sizeof(uint32_t) + text.size());
  return text;
}

/// Visits those of a part, with their weights times `sign`.
template <typename ErrorVisitor>
void readProducts(std::string_view part, int64_t sign, const Entries::Replay& onRow,
                  const ErrorVisitor& onError) {
  std::string_view products = part.substr(kHeadingBytes + (isFirstPart(part) ? kDigestBytes : 0));
  while (!products.empty()) {
    const int64_t weight = sign * load<int64_t>(products.data());
    const char kind = products[sizeof weight];
    products.remove_prefix(sizeof weight + 1);
    if (kind == kRow) {
      onRow(takeString(products), weight);
    } else {
      const auto next = [&] { return std::string(takeString(products)); };
      onError(RowError{next(), {next(), next()}, next(), weight});
    }
  }
}

}  // namespace

Entries::Entries(Workspace& workspace, OperatorId id)
    : workspace_(workspace), set_(workspace.multiset(id)), cursor_(set_) {}

void Entries::open(Records taken, int64_t first) {
  taken_ = taken;
  firstTicket_ = first;
  if (open_.size() < taken.size()) open_.resize(taken.size());
  for (size_t i = 0; i < taken.size(); ++i) {
    open_[i]
        .first.assign(bytesOf(Heading(first + static_cast<int64_t>(i), 0)))
        .append(bytesOf(digestOf(taken[i].row)));
    open_[i].parts = 1;
  }
}

std::string& Entries::partOf(int64_t ticket) {
  const size_t index = ticket - firstTicket_;
  Open& entry = open_[index];
  if (entry.first.size() < kPartBytes) return entry.first;
  if (entry.last.size() >= kPartBytes) {
    set_.add(taken_[index].key.view(), entry.last, 1);
    entry.last.clear();
  }
  if (entry.last.empty()) entry.last = bytesOf(Heading(ticket, entry.parts++));
  return entry.last;
}

void Entries::addRow(int64_t ticket, std::string_view row, int64_t weight) {
  appendProduct(partOf(ticket), weight, kRow, {row});
}

void Entries::addError(int64_t ticket, const RowError& error) {
  appendProduct(partOf(ticket), error.weight, kError,
                {error.identity, error.error.sqlState, error.error.message, error.row});
}

void Entries::close() {
  finished_.clear();
  for (size_t i = 0; i < taken_.size(); ++i) {
    if (taken_[i].weight == 0) continue;
    finished_.push_back({1, taken_[i].key, Bytes::of(open_[i].first)});
    if (open_[i].parts > 1) finished_.push_back({1, taken_[i].key, Bytes::of(open_[i].last)});
  }
  set_.add(finished_);
  for (Open& entry : std::span(open_).first(taken_.size())) {
    if (entry.first.size() >= kPartBytes) discard(entry.first, entry.last);
  }
}

std::optional<int64_t> Entries::retract(std::string_view key, Tickets tickets, const Replay& replay) {
  for (;;) {
    const bool found = cursor_.seekBefore(key, bytesOf(Heading(tickets.end, 0)));
    cursor_.close();
    if (!found || ticketOf(cursor_.row()) < tickets.first) return std::nullopt;
    part_ = cursor_.row();
    set_.add(key, part_, -1);
    readProducts(part_, -1, replay, [this](const RowError& error) { workspace_.host.error(error); });
    if (isFirstPart(part_)) return ticketOf(part_);
    workspace_.pollAndEvict();
  }
}

std::vector<Entries::Entry> Entries::read(std::string_view key) {
  std::vector<Entry> entries;
  for (cursor_.first(key); cursor_.valid(); cursor_.next()) {
    if (isFirstPart(cursor_.row()))
      entries.push_back({std::string(cursor_.row().substr(kHeadingBytes, kDigestBytes))});
    Entry& entry = entries.back();
    readProducts(
        cursor_.row(), 1, [&](std::string_view row, int64_t weight) { entry.rows.emplace_back(row, weight); },
        [&](const RowError& error) { entry.errors.push_back(error); });
  }
  return entries;
}

void Entries::write(std::string_view key, int64_t ticket, const Entry& entry) {
  const Record taken{1, Bytes::of(key), {}};
  open({&taken, 1}, ticket);
  open_.front().first.replace(kHeadingBytes, kDigestBytes, entry.digest);
  for (const auto& [row, weight] : entry.rows) addRow(ticket, row, weight);
  for (const RowError& error : entry.errors) addError(ticket, error);
  close();
}

std::optional<int64_t> Entries::match(const Record& record, Tickets tickets) {
  const bool found = cursor_.seek(record.key.view(), bytesOf(Heading(tickets.first, 0)));
  cursor_.close();
  if (!found || ticketOf(cursor_.row()) >= tickets.end) return std::nullopt;
  if (cursor_.row().substr(kHeadingBytes, kDigestBytes) != bytesOf(digestOf(record.row))) return std::nullopt;
  return ticketOf(cursor_.row());
}

void Entries::move(std::string_view from, std::string_view to) {
  while (cursor_.first(from)) {
    part_ = cursor_.row();
    cursor_.close();
    set_.add(from, part_, -1);
    set_.add(to, part_, 1);
    workspace_.pollAndEvict();
  }
}

void Entries::forEachKey(std::string_view prefix, const std::function<void(const std::string&)>& visit) {
  dataflow::forEachKey(workspace_, set_.scanKeys(prefix), visit);
}

void Entries::release() {
  discard(open_, finished_, part_);
}

}  // namespace domino::dataflow
