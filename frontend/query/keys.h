// Objects to keys that this machine might compare otherwise than the server.
#pragma once

#include "frontend/query/context.h"

namespace domino::frontend::query {

void requireEquality(Context& context, const ExprPtr& key, Span span);
void requireOrder(Context& context, const ExprPtr& key, Span span);
/// The first keys of an order, as far as a stream can compare them. With `isNeeded`, an order that binds must
/// have no others.
std::vector<ir::SortKey> usableKeys(Context& context, const Order& order, bool isNeeded, Span span);
/// For a key that PostgreSQL sorts by, but a stream does not.
void requireServerOrder(Context& context, const ExprPtr& key, Span span);

}  // namespace domino::frontend::query
