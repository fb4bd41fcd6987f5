// What the parts of the expression binder share while one statement is bound.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "frontend/diagnostic.h"
#include "frontend/expression/binder.h"
#include "ir/catalog.h"
#include "kernel/environment.h"

namespace domino::frontend::expression {

namespace oid = kernel::oid;
using ir::ExprPtr;
using ir::Oid;
using CastContext = ir::CastInfo::Context;
using Values = std::vector<ExprPtr>;

/// Where a value has its collation from. A stronger derivation wins over a weaker one.
struct Derivation {
  enum class Strength { None, Implicit, Conflict, Explicit };
  Strength strength = Strength::None;
  Oid collation = 0;
  Oid rival = 0;  ///< The other collation of a conflict.
};

/// What binding knows of a value, and the IR does not keep.
struct Note {
  std::optional<Derivation> derivation;
  std::optional<Span> span;            ///< Of an untyped literal.
  std::optional<Values> parts;         ///< What a row, or an array of one dimension, was made of.
  std::vector<kernel::Field> outputs;  ///< The OUT parameters of a call.
  size_t expandedSize = 0;
  size_t expandedDepth = 0;
};

struct Context {
  Context(ir::Catalog& source, const kernel::Settings& settings) : catalog(source), environment(settings) {}

  /// Points at `span`.
  [[noreturn]] void refuse(std::string sqlState, std::string message, std::string hint = {}) const {
    throw Refusal(Diagnostic{.message = std::move(message),
                             .span = span,
                             .hint = std::move(hint),
                             .sqlState = std::move(sqlState)});
  }

  /// For what a stream cannot use. Binding goes on.
  void object(std::string message, std::string hint) {
    obstacles.push_back({.message = std::move(message), .span = span, .hint = std::move(hint)});
  }
  /// Null unless the function stands for its body.
  ExprPtr inlined(const ResolvedCall& call) const {
    return inliner && call.function->isSql ? inliner(call, span) : nullptr;
  }
  std::string typeName(const ExprPtr& value) { return catalog.displayName(value->type.oid); }

  ir::Catalog& catalog;
  kernel::Environment environment;
  Span span;  ///< Of what is being bound.
  ExpressionBinder::Inliner inliner;
  ExpressionBinder::ClockObserver clockObserver;
  std::vector<Diagnostic> obstacles;
  size_t volatileCalls = 0;
  size_t usersCalls = 0;
  std::map<ExprPtr, Note> notes;
  std::map<std::tuple<Oid, int32_t, std::string>, ir::Constant>
      serverLiterals;  ///< By type, modifier and text.
};

/// While it lives, errors point at this place.
class At {
 public:
  At(Context& context, Span span) : context_(context), outer_(std::exchange(context.span, span)) {}
  At(const At&) = delete;
  ~At() { context_.span = outer_; }

 private:
  Context& context_;
  Span outer_;
};

inline bool isUntyped(const ExprPtr& value) {
  return value->type.oid == oid::Unknown;
}

inline bool isConstant(const ExprPtr& value) {
  return std::holds_alternative<ir::Constant>(value->node);
}

inline std::vector<Oid> typesOf(const Values& values) {
  std::vector<Oid> types;
  for (const ExprPtr& value : values) types.push_back(value->type.oid);
  return types;
}

}  // namespace domino::frontend::expression
