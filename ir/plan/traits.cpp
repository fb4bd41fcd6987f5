#include "ir/traits.h"

#include "ir/one_of.h"

namespace domino::delta {
namespace {

using ir::OneOf;
using enum Traits::Keeps;

Traits describe(const OneOf<Source, Union> auto&) {
  return {.keeps = Nothing, .dependsOnOrder = false, .passesTickets = false, .isFused = false};
}
/// A Seed gives its row once, before all others, and a WorkingTable gives its rows level by level.
Traits describe(const OneOf<Seed, WorkingTable> auto&) {
  return {.keeps = Nothing, .dependsOnOrder = true, .passesTickets = false, .isFused = false};
}
Traits describe(const OneOf<Filter, Map> auto&) {
  return {.keeps = Nothing, .dependsOnOrder = false, .passesTickets = true, .isFused = true};
}
Traits describe(const OneOf<ServerCall, Unnest> auto&) {
  return {.keeps = Nothing, .dependsOnOrder = false, .passesTickets = true, .isFused = false};
}
Traits describe(const Aggregate&) {
  return {.keeps = Groups, .dependsOnOrder = false, .passesTickets = false, .isFused = false};
}
Traits describe(const OneOf<Join, TopN, Window, Recursion, Crossing, ClockMap> auto&) {
  return {.keeps = Rows, .dependsOnOrder = false, .passesTickets = false, .isFused = false};
}
Traits describe(const OneOf<Take, Ledger, Numbering> auto&) {
  return {.keeps = Rows, .dependsOnOrder = true, .passesTickets = false, .isFused = false};
}
/// A Lookup keeps only its dimension.
Traits describe(const OneOf<Lookup, Pad> auto&) {
  return {.keeps = Nothing, .dependsOnOrder = true, .passesTickets = true, .isFused = false};
}

}  // namespace

Traits traitsOf(const Operator& op) {
  return std::visit([](const auto& node) { return describe(node); }, op.node);
}

}  // namespace domino::delta
