#include "ir/stored_xml.h"

#include <algorithm>

#include "ir/catalog.h"
#include "ir/lower.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

bool isXml(const Type& type) {
  return type.base == kernel::oid::Xml || (type.element && isXml(*type.element));
}

/// Only a plain column's stored text can be read at all.
enum class Origin { Computed, Column, Nested };

/// Follows the values of xml columns through a query. What xpath() gives is made anew, and so is not stored.
class Search {
 public:
  bool finds(const Relation& relation) {
    if (std::ranges::any_of(children(relation), [&](const RelationPtr& child) { return finds(*child); }))
      return true;
    if (std::ranges::any_of(expressions(relation), [&](const ExprPtr& value) { return finds(*value); }))
      return true;
    if (const auto* project = std::get_if<Project>(&relation.node)) {
      for (const Assignment& assignment : project->columns)
        origins_[assignment.column] = originOf(*assignment.value);
    } else if (const auto* unnest = std::get_if<Unnest>(&relation.node)) {
      origins_[unnest->element] = originOf(*unnest->value);
    }
    return false;
  }

 private:
  bool finds(const Expression& expression) {
    return contains(expression, [&](const Expression& part) {
      if (const auto* subquery = std::get_if<Subquery>(&part.node)) return finds(*subquery->query);
      const auto* call = std::get_if<Call>(&part.node);
      return call && std::ranges::any_of(call->arguments, [&](const ExprPtr& one) {
               return takesStoredText(part, *call, *one);
             });
    });
  }

  bool takesStoredText(const Expression& whole, const Call& call, const Expression& argument) const {
    const bool isCast = call.spelling == "::";
    // An array is printed by its elements' output function, which leaves the declarations out too.
    const bool seesText = isCast ? !isXml(whole.type) && !argument.type.element == !whole.type.element
                                 : call.name.empty() || call.name == "row" || call.name == "anytextcat" ||
                                       call.name == "textanycat";
    const Origin origin = seesText ? originOf(argument) : Origin::Computed;
    if (origin != Origin::Nested) return origin == Origin::Column;
    throw Unsupported(
        "a stream cannot use the text of an xml value that is stored in an array or a composite",
        "store the documents as text, and cast that to xml where it is needed");
  }

  Origin originOf(ColumnId id, const Type& type) const {
    const auto known = origins_.find(id);
    return known != origins_.end() ? known->second : type.element ? Origin::Nested : Origin::Column;
  }

  Origin originOf(const Expression& expression) const {
    if (!isXml(expression.type)) return Origin::Computed;
    if (const auto* column = std::get_if<ColumnRef>(&expression.node))
      return originOf(column->id, expression.type);
    if (const auto* subquery = std::get_if<Subquery>(&expression.node))
      return originOf(subquery->value, expression.type);
    if (const auto* call = std::get_if<Call>(&expression.node)) {
      if (call->name == "xpath") return Origin::Computed;
      if (call->spelling.starts_with('.')) return Origin::Nested;
    }
    Origin origin = Origin::Computed;
    for (const ExprPtr& child : children(expression)) origin = std::max(origin, originOf(*child));
    return origin;
  }

  std::map<ColumnId, Origin> origins_;
};

}  // namespace

bool usesStoredXml(const Query& query) {
  const auto mayHoldXml = [](const ColumnInfo& column) {
    return isXml(column.type) || column.type.base >= kFirstUserOid;
  };
  return std::ranges::any_of(query.columns, mayHoldXml) && Search().finds(*query.root);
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
