#include "ir/stored_xml.h"

#include <algorithm>

#include "ir/walk.h"

namespace domino::ir {
namespace {

bool isXml(const Type& type) {
  return type.base == kernel::oid::Xml || (type.element && isXml(*type.element));
}

/// Follows the values of xml columns through a query. What xpath() gives is made anew, and so is not stored.
class Search {
 public:
  bool finds(const Relation& relation) {
    if (std::ranges::any_of(children(relation), [&](const RelationPtr& child) { return finds(*child); }))
      return true;
    if (std::ranges::any_of(expressions(relation), [&](const ExprPtr& value) { return finds(*value); }))
      return true;
    if (const auto* project = std::get_if<Project>(&relation.node)) {
      for (const Assignment& assignment : project->columns) {
        if (!isStored(*assignment.value)) computed_.insert(assignment.column);
      }
    } else if (const auto* unnest = std::get_if<Unnest>(&relation.node)) {
      if (!isStored(*unnest->value)) computed_.insert(unnest->element);
    }
    return false;
  }

 private:
  bool finds(const Expression& expression) {
    return contains(expression, [&](const Expression& part) {
      if (const auto* subquery = std::get_if<Subquery>(&part.node)) return finds(*subquery->query);
      const auto* call = std::get_if<Call>(&part.node);
      const bool seesText =
          call && (call->name.empty() || call->name == "anytextcat" || call->name == "textanycat");
      return seesText &&
             std::ranges::any_of(call->arguments, [&](const ExprPtr& one) { return isStored(*one); });
    });
  }

  bool isStored(const Expression& expression) const {
    if (!isXml(expression.type)) return false;
    if (const auto* column = std::get_if<ColumnRef>(&expression.node)) return !computed_.contains(column->id);
    if (const auto* subquery = std::get_if<Subquery>(&expression.node))
      return !computed_.contains(subquery->value);
    if (const auto* call = std::get_if<Call>(&expression.node); call && call->name == "xpath") return false;
    return std::ranges::any_of(children(expression), [&](const ExprPtr& child) { return isStored(*child); });
  }

  ColumnSet computed_;
};

}  // namespace

bool usesStoredXml(const Query& query) {
  return std::ranges::any_of(query.columns, [](const ColumnInfo& column) { return isXml(column.type); }) &&
         Search().finds(*query.root);
}

bool readsStoredXml(const delta::Plan& plan) {
  return std::ranges::any_of(plan.operators, [&](const delta::Operator& op) {
    const auto* source = std::get_if<delta::Source>(&op.node);
    return source && std::ranges::any_of(source->columns, [&](const TableColumn& column) {
             const Type& type = plan.columns[column.id].type;
             return type.textual && isXml(type);
           });
  });
}

}  // namespace domino::ir
