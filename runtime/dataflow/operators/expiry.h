// A ledger's entries, in the order in which they pass their Source's horizon.
#pragma once

#include <optional>

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

class Expiry {
 public:
  /// For a Take whose Source has a horizon.
  Expiry(Workspace& workspace, OperatorId take);

  /// The value of the horizon's column in a record that the Take was given.
  std::optional<int64_t> timeOf(const Record& record) const;
  /// Lists the entry of a record, whose time is not NULL.
  void add(const Record& record, int64_t ticket);
  /// Does nothing unless the entry was listed with this record's time. Then it stays until that has passed.
  void remove(const Record& record, int64_t ticket);

  struct Entry {
    std::string key;
    int64_t ticket;
  };
  /// Removes the earliest, if its time is below the cutoff.
  std::optional<Entry> takeBefore(int64_t cutoff);

 private:
  state::Multiset& set_;
  RowLayout layout_;
  size_t place_;
};

}  // namespace domino::dataflow
