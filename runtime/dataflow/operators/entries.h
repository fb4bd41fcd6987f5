// What a ledger stores: for each identity, the rows that were taken, each with all that it produced.
//
// An entry is one or more rows of a Multiset: the ticket and the part's number, both big-endian so that the
// latest entry comes last; in part zero, a digest of the values that were taken; and then products. A product
// is an int64 weight, a byte that tells a row from an error, and one or four strings, each after its uint32
// size.
#pragma once

#include <functional>
#include <optional>

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

class Entries {
 public:
  /// Tickets from `first` up to `end`.
  struct Tickets {
    int64_t first = 0;
    int64_t end = INT64_MAX;
  };
  /// Gets each row that is taken back, with its weight negated. The host gets the errors.
  using Replay = std::function<void(std::string_view row, int64_t weight)>;

  struct Entry {
    std::string digest;
    std::vector<std::pair<std::string, int64_t>> rows;  ///< Each with its weight.
    std::vector<RowError> errors;
  };

  Entries(Workspace& workspace, OperatorId id);

  /// The earliest first.
  std::vector<Entry> read(std::string_view key);
  void write(std::string_view key, int64_t ticket, const Entry& entry);

  /// Starts an entry for each record whose weight is not zero, with tickets from `first` on. The records must
  /// last until close().
  void open(Records taken, int64_t first);
  void addRow(int64_t ticket, std::string_view row, int64_t weight);
  void addError(int64_t ticket, const RowError& error);
  void close();

  void prefetch(Records records) { set_.prefetch(records); }
  /// Removes the key's latest entry among these tickets, if there is one, and gives its ticket.
  std::optional<int64_t> retract(std::string_view key, Tickets tickets, const Replay& replay);
  /// The ticket of the record's earliest entry among these, if that entry took the same values.
  std::optional<int64_t> match(const Record& record, Tickets tickets);
  void move(std::string_view from, std::string_view to);
  /// The entries may be changed meanwhile.
  void forEachKey(std::string_view prefix, const std::function<void(const std::string&)>& visit);
  void release();

 private:
  struct Open {
    std::string first;  ///< Part zero.
    std::string last;   ///< A later part that is not yet full.
    uint32_t parts;
  };

  /// The part that the ticket's next product is appended to.
  std::string& partOf(int64_t ticket);

  Workspace& workspace_;
  state::Multiset& set_;
  state::Multiset::Cursor cursor_;
  Records taken_;
  int64_t firstTicket_ = 0;
  std::vector<Open> open_;
  std::vector<Record> finished_;
  std::string part_;
};

}  // namespace domino::dataflow
