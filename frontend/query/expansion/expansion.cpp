#include "frontend/query/expansion/expansion.h"

#include <fmt/core.h>

#include <span>
#include <utility>

namespace domino::frontend::query {
namespace {

/// Of all the views and functions that stand in each other, together.
constexpr size_t kDeepestExpansion = 2 * kDeepestNesting;

/// While it lives, the context binds the text of an expansion.
class Inside {
 public:
  Inside(Context& context, Expansion& expansion, const ir::Definition& definition)
      : context_(context),
        expansion_(expansion),
        path_(context.catalog.exchangeSearchPath(definition.searchPath)),
        firstSource_(context.outline.sources.size()),
        firstObstacle_(context.expressions.obstacles().size()) {
    std::swap(context.within, expansion.within);
    context.expanding.insert(expansion.object);
  }
  Inside(const Inside&) = delete;

  ~Inside() {
    context_.expanding.erase(expansion_.object);
    std::swap(context_.within, expansion_.within);
    context_.catalog.exchangeSearchPath(std::move(path_));
    for (Outline::Source& source : std::span(context_.outline.sources).subspan(firstSource_))
      source.span = expansion_.site;
    for (Diagnostic& obstacle : std::span(context_.expressions.obstacles()).subspan(firstObstacle_))
      relocate(obstacle);
  }

  void relocate(Diagnostic& diagnostic) const {
    diagnostic.span = expansion_.site;
    // The innermost place says most.
    if (!diagnostic.message.starts_with("in ")) diagnostic.message.insert(0, "in " + expansion_.label + ": ");
  }

 private:
  Context& context_;
  Expansion& expansion_;
  std::vector<std::string> path_;
  size_t firstSource_;
  size_t firstObstacle_;
};

}  // namespace

std::optional<std::string> expand(Context& context, Expansion expansion, const ir::Definition& definition,
                                  const std::function<void(const ast::Select&)>& bind) {
  if (context.expanding.contains(expansion.object))
    refuse(expansion.site, fmt::format("a stream cannot use {}, which uses itself", expansion.label),
           "write it with WITH RECURSIVE");
  const size_t levelsAround = context.within.levels;
  const Inside inside(context, expansion, definition);
  try {
    auto parsed = context.definitions.find(expansion.object);
    if (parsed == context.definitions.end())
      parsed = context.definitions.emplace(expansion.object, parseQuery(definition.sql)).first;
    context.within.levels = levelsAround + parsed->second.levels;
    if (context.within.levels > kDeepestExpansion) {
      fail(state::TooComplex, {},
           fmt::format("views and functions are nested more than {} levels deep", kDeepestExpansion),
           "make a stream of one of the inner views, and read that");
    }
    bind(*parsed->second.query);
  } catch (const Refusal& refusal) {
    std::vector<Diagnostic> all = refusal.diagnostics;
    for (Diagnostic& diagnostic : all) inside.relocate(diagnostic);
    throw Refusal(std::move(all));
  }
  if (context.within.replacements.empty()) return std::nullopt;
  return withReplacements(definition.sql, context.within.replacements);
}

}  // namespace domino::frontend::query
