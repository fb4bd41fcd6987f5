// A step: the work that one commit makes visible.
#pragma once

#include <future>

#include "runtime/catalog/entry.h"
#include "runtime/state/net_buffer.h"

namespace domino::step {

/// What a dataflow has given. Each buffer nets its records as it is read.
struct Changes {
  using Netting = state::NetBuffer::Netting;

  explicit Changes(state::Database& state, Netting ofRows = Netting::IfRetracted)
      : rows(state, ofRows, state::NetBuffer::Order::Ascending), errors(state), groups(state) {}

  bool empty() const { return rows.empty() && errors.empty() && groups.empty(); }
  /// Of all that goes to the catalog.
  uint64_t noteBytes() const { return errors.addedBytes() + groups.addedBytes(); }
  uint64_t bytes() const { return rows.addedBytes() + noteBytes(); }

  /// In the order of their keys, the server finds many rows on each page that it visits.
  state::NetBuffer rows;
  /// Of skipped rows, by identity. See SkippedRow.
  state::NetBuffer errors;
  /// Of mirrored aggregates, in the order of their changes. A key begins with the aggregate's place among
  /// them.
  state::NetBuffer groups;
};

/// How Changes::errors holds one: the SQLSTATE, the message, a zero byte and the input.
struct SkippedRow {
  std::string_view sqlState;
  std::string_view message;
  std::string_view input;

  std::string encode() const { return std::string(sqlState).append(message).append(1, '\0').append(input); }
  static SkippedRow decode(std::string_view bytes) {
    constexpr size_t kSqlStateSize = 5;
    const size_t end = bytes.find('\0');
    return {bytes.substr(0, kSqlStateSize), bytes.substr(kSqlStateSize, end - kSqlStateSize),
            bytes.substr(end + 1)};
  }
};

/// It is sealed: the dataflow that made it can go on, and committing it can be tried any number of times.
struct Step {
  Changes changes;
  /// Where the stream stands afterwards.
  catalog::Advance advance;
  /// These make that advance. They fail unless the stream stands where the step began, so it counts only
  /// once. A step with nothing to write has none.
  std::vector<pg::Connection::Request> advanceRequests;
  /// The catalog must have it even if all its changes cancel.
  bool isMandatory = false;
  /// Its rows are a whole result less the table's present rows.
  bool replacesTable = false;
  /// The catalog is told of the new clock even if no row changes, but the commit need not be durable.
  bool movesClock = false;
  /// It may be written while its generation is being stored, but must not commit before.
  std::shared_future<void> stateStored;
};

}  // namespace domino::step
