#include "frontend/query/keys.h"

#include <algorithm>

#include "kernel/comparer.h"

namespace domino::frontend::query {
namespace {

constexpr ir::Oid kMoney = 790;

const ir::Type& scalarOf(const ir::Type& type) {
  return type.element ? *type.element : type;
}

/// Whether the type has a default B-tree operator class, its own or that of a type that it converts to
/// freely.
bool serverCompares(ir::Catalog& catalog, const ir::Type& type) {
  const ir::Type& scalar = scalarOf(type);
  const ir::TypeInfo& info = catalog.typeInfo(scalar.base);
  if (scalar.family != kernel::Family::Opaque || info.kind != ir::TypeInfo::Kind::Base) return true;
  for (const std::string& schema : {info.schema, std::string("pg_catalog")}) {
    for (const ir::OperatorInfo* candidate : catalog.operators(schema, "=")) {
      if (!candidate->isEquality) continue;
      if (candidate->left == info.oid) return true;
      const ir::CastInfo* cast = catalog.findCast(info.oid, candidate->left);
      if (cast && cast->method == ir::CastInfo::Method::Binary &&
          cast->context == ir::CastInfo::Context::Implicit) {
        return true;
      }
    }
  }
  return false;
}

std::string castHint(Context& context, const ir::Type& type) {
  const ir::Oid scalar = scalarOf(type).base;
  if (context.catalog.typeInfo(scalar).kind == ir::TypeInfo::Kind::Composite ||
      scalar == kernel::oid::Record) {
    return "use its fields one by one, or cast it with ::text";
  }
  const char* target = scalar == kernel::oid::Json ? "jsonb" : scalar == kMoney ? "numeric" : "text";
  return fmt::format("cast it with ::{}{}", target, type.element ? "[]" : "");
}

void requireOnServer(Context& context, const ExprPtr& key, std::string_view what, Span span) {
  context.expressions.requireCollation(key, span);
  if (serverCompares(context.catalog, key->type)) return;
  fail(state::UndefinedFunction, span,
       fmt::format("could not identify an {} operator for type {}", what,
                   context.catalog.displayName(key->type.oid)),
       castHint(context, key->type));
}

void objectToKey(Context& context, const ir::Type& type, std::string_view verb, Span span) {
  using kernel::Family;
  const Family family = scalarOf(type).family;
  if (family == Family::Text || family == Family::Bpchar || family == Family::Citext) {
    return context.object(
        span,
        fmt::format("a stream cannot {} text under collation {} exactly as the server does", verb,
                    type.collation.name),
        fmt::format("this machine lacks that collation, or has another version of it; add {}COLLATE \"C\"",
                    family == Family::Citext ? "::text " : ""));
  }
  context.object(span,
                 fmt::format("a stream cannot {} values of type {} exactly as the server does", verb,
                             context.catalog.displayName(type.oid)),
                 castHint(context, type) + (verb == "order" ? ", if the order of that type will do" : ""));
}

}  // namespace

void requireEquality(Context& context, const ExprPtr& key, Span span) {
  requireOnServer(context, key, "equality", span);
  if (!kernel::hasEquality(key->type)) objectToKey(context, key->type, "compare", span);
}

void requireOrder(Context& context, const ExprPtr& key, Span span) {
  requireServerOrder(context, key, span);
  if (!kernel::hasOrderWithDelegate(key->type)) objectToKey(context, key->type, "order", span);
}

std::vector<ir::SortKey> usableKeys(Context& context, const Order& order, bool isNeeded, Span span) {
  const auto end = std::ranges::find_if(order.keys, [&](const ir::SortKey& key) {
    return !kernel::hasOrderWithDelegate(context.columns[key.column].type);
  });
  if (end != order.keys.end() && isNeeded && order.binds())
    requireOrder(context, context.reference(end->column), span);
  return {order.keys.begin(), end};
}

void requireServerOrder(Context& context, const ExprPtr& key, Span span) {
  requireOnServer(context, key, "ordering", span);
}

}  // namespace domino::frontend::query
