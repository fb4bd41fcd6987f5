// Views and functions in SQL, which stand for their definitions.
#pragma once

#include <functional>
#include <optional>

#include "frontend/query/names.h"
#include "frontend/query/query.h"

namespace domino::frontend::query {

struct Expansion {
  ir::Oid object;
  std::string label;  ///< For messages: `view "totals"`.
  Span site;          ///< Where it is named. Whatever is wrong in it is shown there.
  Within within;
};

/// Calls `bind` with the parsed definition, under the search path and the rights that hold in it. Gives the
/// definition with its replacements, if it has any.
std::optional<std::string> expand(Context& context, Expansion expansion, const ir::Definition& definition,
                                  const std::function<void(const ast::Select&)>& bind);

// view.cpp
/// Fills in the range, but for the alias.
RelationPtr bindView(Context& context, const ir::Table& view, ir::Mode mode, const ast::FromItem& item,
                     Range& range);

// sql_function.cpp. These give nothing for an immutable function that is better left to the server.
ExprPtr inlineCall(Context& context, const ResolvedCall& call, Span span);
/// It has one column, the function's result.
std::optional<Rows> inlineSet(Context& context, const ResolvedCall& call, Span span);

}  // namespace domino::frontend::query
