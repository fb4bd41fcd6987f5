// The rows that each operator takes and gives. Generated stages turn what one gives into what the next takes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::codegen {

using delta::OperatorId;
using ir::ColumnId;
using Columns = std::vector<ColumnId>;

struct KeyPart {
  ColumnId column;
  /// If set, the key has the one spelling that stands for all values that are equal in this type.
  std::optional<ir::Type> equality;
  bool dropsNull = false;  ///< A row with NULL here is left out.
};

/// The records that an operator wants from one of its inputs.
struct Intake {
  OperatorId input;
  std::vector<KeyPart> key;
  Columns row;
  bool negate = false;
};

struct Interface {
  std::vector<Intake> intakes;
  /// The records that the operator gives have one row in two halves, so that a pair is never copied together:
  /// `head` is in the record's key and `tail` in its row. A Source's tail is its batch.
  Columns head;
  Columns tail;
};

Interface interfaceOf(const delta::Plan& plan, OperatorId id);
Interface interfaceOf(const delta::Sink& sink);

// One for each kind of operator. `given` are the columns that its consumers use.
Interface interfaceOf(const delta::Plan& plan, const delta::Source& source, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Seed& seed, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::ServerCall& call, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Union& all, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Unnest& unnest, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Join& join, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Lookup& lookup, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Pad& pad, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Take& take, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Ledger& ledger, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Aggregate& aggregate, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::TopN& top, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Window& window, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Numbering& numbering, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::WorkingTable& working, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Recursion& recursion, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::Crossing& crossing, const Columns& given);
Interface interfaceOf(const delta::Plan& plan, const delta::ClockMap& map, const Columns& given);

/// Those of an input's columns that are in `given`, in the input's order.
Columns passedOn(const delta::Plan& plan, OperatorId input, const Columns& given);
void addOnce(Columns& columns, std::span<const ColumnId> more);

std::vector<KeyPart> spelledKey(const Columns& columns);
/// NULLs are alike, and so are equal values unless `byIdentity`.
std::vector<KeyPart> groupKey(const delta::Plan& plan, const Columns& columns, bool byIdentity);

}  // namespace domino::codegen
