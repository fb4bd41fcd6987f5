// The members of each part of a delta plan, listed once for the code that stores, compares and renumbers
// plans. The names are those of the stored format.
#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <string_view>

#include "ir/delta_plan.h"

namespace domino::delta {

using Node = decltype(Operator::node);

/// What the numbers in a member stand for. A Flag is a bool that is stored only if it is set.
enum class Role { Value, Input, Use, Define, Flag };

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <typename... Arguments, template <typename...> typename Template>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

/// The names of an enum's values or a variant's alternatives, in order.
template <typename T>
inline constexpr std::array<std::string_view, 0> kNames{};
template <>
inline constexpr std::array kNames<Node>{"source",    "seed",          "filter",    "map",      "server_call",
                                         "union",     "join",          "aggregate", "top_n",    "window",
                                         "unnest",    "take",          "ledger",    "lookup",   "pad",
                                         "numbering", "working_table", "recursion", "crossing", "clock_map"};
template <>
inline constexpr std::array kNames<decltype(ir::Expression::node)>{
    "column", "constant", "call", "relabel", "logical", "is_null", "case", "coalesce", "raise", "subquery"};
template <>
inline constexpr std::array kNames<ir::Mode>{"all", "insert", "update", "delete", "dimension"};
template <>
inline constexpr std::array kNames<ir::Logical::Kind>{"and", "or", "not"};
template <>
inline constexpr std::array kNames<ir::Unnest::Kind>{
    "unnest",         "jsonb_array_elements", "jsonb_array_elements_text",
    "jsonb_each",     "jsonb_each_text",      "jsonb_object_keys",
    "generate_series"};
template <>
inline constexpr std::array kNames<ir::Frame::Unit>{"rows", "range", "groups"};
template <>
inline constexpr std::array kNames<ir::Frame::Exclusion>{"no others", "current row", "group", "ties"};
template <>
inline constexpr std::array kNames<ir::Frame::Bound::Kind>{"unbounded preceding", "preceding", "current row",
                                                           "following", "unbounded following"};
template <>
inline constexpr std::array kNames<JoinKey::Match>{"equal", "not_distinct", "identical"};
template <>
inline constexpr std::array kNames<kernel::Family>{
    "scalar",   "text",   "bpchar",    "citext", "binary",     "enum", "jsonb", "array",
    "bytewise", "opaque", "composite", "range",  "multirange", "inet", "ltree", "tsvector"};
template <>
inline constexpr std::array kNames<kernel::Collation::Provider>{"none", "c", "libc", "icu", "builtin"};

template <typename Enum>
std::string_view nameOf(Enum value) {
  return kNames<Enum>.at(static_cast<size_t>(value));
}

void fields(Is<kernel::Collation> auto& n, auto& f) {
  f("oid", n.oid), f("name", n.name), f("provider", n.provider), f("locale", n.locale), f("ctype", n.ctype);
  f("rules", n.rules), f("version", n.version), f("deterministic", n.deterministic);
}
void fields(Is<kernel::Type> auto& n, auto& f) {
  f("oid", n.oid), f("base", n.base), f("typmod", n.typmod), f("name", n.name), f("base_name", n.baseName);
  f("family", n.family), f("textual", n.textual), f("collation", n.collation), f("element", n.element);
  f("fields", n.fields);
}
void fields(Is<kernel::Field> auto& n, auto& f) {
  f("name", n.name), f("type", n.type);
}
void fields(Is<kernel::Settings> auto& n, auto& f) {
  f("server_version", n.serverVersion), f("values", n.values);
}

void fields(Is<ir::Expression> auto& n, auto& f) {
  f("is", n.node), f("type", n.type);
}
void fields(Is<ir::ColumnRef> auto& n, auto& f) {
  f("id", n.id, Role::Use);
}
void fields(Is<ir::Constant> auto& n, auto& f) {
  f("wire", n.wire), f("text", n.text);
}
void fields(Is<ir::Call> auto& n, auto& f) {
  f("name", n.name), f("signature", n.signature), f("arguments", n.arguments), f("collation", n.collation);
  f("sql", n.sql), f("spelling", n.spelling), f("operator", n.isOperator), f("strict", n.strict);
  f("equality", n.isEquality);
}
void fields(Is<ir::Relabel> auto& n, auto& f) {
  f("input", n.input);
}
void fields(Is<ir::Logical> auto& n, auto& f) {
  f("kind", n.kind), f("operands", n.operands);
}
void fields(Is<ir::IsNull> auto& n, auto& f) {
  f("input", n.input);
}
void fields(Is<ir::Case::Branch> auto& n, auto& f) {
  f("when", n.condition), f("then", n.result);
}
void fields(Is<ir::Case> auto& n, auto& f) {
  f("branches", n.branches), f("else", n.otherwise);
}
void fields(Is<ir::Coalesce> auto& n, auto& f) {
  f("operands", n.operands);
}
void fields(Is<ir::Raise> auto& n, auto& f) {
  f("sqlstate", n.sqlState), f("message", n.message);
}
/// No plan that verifies has one.
void fields(Is<ir::Subquery> auto&, auto&) {}

void fields(Is<ir::ColumnInfo> auto& n, auto& f) {
  f("name", n.name), f("type", n.type);
}
void fields(Is<ir::Assignment> auto& n, auto& f) {
  f("column", n.column, Role::Define), f("value", n.value);
}
void fields(Is<ir::TableColumn> auto& n, auto& f) {
  f("number", n.number), f("id", n.id, Role::Define);
}
void fields(Is<ir::Horizon> auto& n, auto& f) {
  f("number", n.number), f("position", n.position), f("threshold", n.threshold);
}
void fields(Is<ir::SortKey> auto& n, auto& f) {
  f("column", n.column, Role::Use), f("descending", n.descending), f("nulls_first", n.nullsFirst);
}
void fields(Is<ir::AggregateCall> auto& n, auto& f) {
  f("result", n.result, Role::Define), f("name", n.name), f("signature", n.signature);
  f("arguments", n.arguments, Role::Use), f("filter", n.filter, Role::Use), f("order", n.order);
  f("fraction", n.fraction), f("tie_breakers", n.tieBreakers, Role::Use);
}
void fields(Is<ir::Frame::Bound> auto& n, auto& f) {
  f("kind", n.kind), f("offset", n.offset), f("limit", n.limit, Role::Use);
}
void fields(Is<ir::Frame> auto& n, auto& f) {
  f("unit", n.unit), f("start", n.start), f("end", n.end), f("exclude", n.exclusion);
}
void fields(Is<ir::WindowCall> auto& n, auto& f) {
  f("call", n.call), f("frame", n.frame);
}
void fields(Is<Union::Branch> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("columns", n.columns, Role::Use), f("negate", n.negate);
}
void fields(Is<JoinKey> auto& n, auto& f) {
  f("left", n.left, Role::Use), f("right", n.right, Role::Use), f("match", n.match);
}

void fields(Is<Source> auto& n, auto& f) {
  f("table", n.table), f("name", n.name), f("mode", n.mode), f("reads", n.columns);
  f("horizon", n.horizon);
}
void fields(Is<Seed> auto&, auto&) {}
void fields(Is<Filter> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("predicate", n.predicate);
}
void fields(Is<Map> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("assignments", n.assignments);
}
void fields(Is<ServerCall> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("arguments", n.arguments, Role::Use);
  f("result", n.result, Role::Define), f("sql", n.sql), f("records", n.records);
}
void fields(Is<Union> auto& n, auto& f) {
  f("branches", n.branches);
}
void fields(Is<Band::Bound> auto& n, auto& f) {
  f("column", n.column, Role::Use), f("strict", n.isStrict);
}
void fields(Is<Band> auto& n, auto& f) {
  f("point_is_left", n.isPointLeft), f("point", n.point, Role::Use), f("low", n.low), f("high", n.high);
}
void fields(Is<Join> auto& n, auto& f) {
  f("left", n.left, Role::Input), f("right", n.right, Role::Input), f("keys", n.keys), f("band", n.band);
}
void fields(Is<Aggregate> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("keys", n.keys, Role::Use), f("calls", n.calls);
  f("by_identity", n.byIdentity), f("insert_only", n.insertOnly);
}
void fields(Is<TopN> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("partition", n.partition, Role::Use), f("order", n.order);
  f("offset", n.offset), f("limit", n.limit), f("with_ties", n.withTies), f("by_identity", n.byIdentity);
}
void fields(Is<Window> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("partition", n.partition, Role::Use), f("order", n.order);
  f("calls", n.calls), f("by_identity", n.byIdentity);
}
void fields(Is<Numbering> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("partition", n.partition, Role::Use);
  f("number", n.number, Role::Define), f("by_identity", n.byIdentity);
}
void fields(Is<WorkingTable> auto& n, auto& f) {
  f("defines", n.columns, Role::Define);
}
void fields(Is<Recursion> auto& n, auto& f) {
  f("base", n.base), f("step", n.step), f("working", n.working, Role::Input);
  f("defines", n.columns, Role::Define), f("compared", n.compared);
}
void fields(Is<Unnest> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("kind", n.kind), f("value", n.value, Role::Use);
  f("element", n.element, Role::Define), f("ordinality", n.ordinality, Role::Define);
}
void fields(Is<Take> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("identity", n.identity, Role::Use), f("ticket", n.ticket, Role::Define);
}
void fields(Is<Ledger> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("take", n.take, Role::Input);
}
/// They have the role that their holder gives them.
void fields(Is<Lookup::Marks> auto& n, auto& f) {
  f("ordinal", n.ordinal), f("padded", n.padded);
}
void fields(Is<Lookup> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("dimension", n.dimension, Role::Input), f("keys", n.keys);
  f("outer", n.outer), f("marks", n.marks, Role::Define);
}
void fields(Is<Pad> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("marks", n.marks, Role::Use);
}
void fields(Is<Crossing::Test> auto& n, auto& f) {
  f("below", n.below), f("equal", n.equal), f("above", n.above);
}
void fields(Is<Crossing> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("position", n.position, Role::Use), f("test", n.test);
  f("threshold", n.threshold), f("result", n.result, Role::Define), f("key", n.key, Role::Use);
}
void fields(Is<ClockMap> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("assignments", n.assignments);
}

void fields(Is<Operator> auto& n, auto& f) {
  f("is", n.node), f("columns", n.columns, Role::Use);
}
void fields(Is<Sink> auto& n, auto& f) {
  f("input", n.input, Role::Input), f("columns", n.columns, Role::Use), f("names", n.names);
  f("locator", n.locator), f("declared_key", n.declaredKey), f("unique", n.unique);
  f("append_only", n.appendOnly);
}
void fields(Is<Plan> auto& n, auto& f) {
  f("name", n.name), f("with_data", n.withData), f("has_history", n.hasHistory), f("sink", n.sink);
  f("distributed_by", n.distributedBy), f("operators", n.operators), f("columns", n.columns);
  f("settings", n.settings), f("keeps_purged", n.keepsPurged, Role::Flag);
}

/// Gives `visit` each operator and column id in the node, those in its expressions too, to read or replace.
void eachId(Node& node, const std::function<void(Role, uint32_t&)>& visit);

/// The ids that have this role in the node. A Union defines its operator's columns, and lists none.
std::vector<uint32_t> idsOf(Node node, Role role);

/// The same for nodes that agree in all but the ids of the columns that they define.
std::string fingerprint(const Node& node);

}  // namespace domino::delta
