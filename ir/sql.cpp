#include "ir/sql.h"

#include <stdexcept>

#include "ir/records.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

/// Explicit collations rise through an expression and must not meet, so all operands of a node get the same.
std::string collate(const std::string& sql, const Type& type, const Collation& collation) {
  if (!isCollatable(type)) return sql;
  return "(" + sql + " COLLATE " + (collation.name.empty() ? "pg_catalog.\"default\"" : collation.name) + ")";
}

/// An outer join pads a column with NULL whatever its domain forbids. The NULL of a subquery without rows is
/// not checked.
std::string asDomain(const std::string& sql, const Expression& value) {
  const std::string cast = "(" + sql + "::" + value.type.name + ")";
  if (!std::holds_alternative<ColumnRef>(value.node)) return cast;
  return "(CASE WHEN " + sql + " IS NOT DISTINCT FROM NULL THEN (SELECT NULL::" + value.type.name +
         " WHERE false) ELSE " + cast + " END)";
}

class Writer {
 public:
  explicit Writer(const std::function<std::string(ColumnId)>& column) : column_(column) {}

  std::string write(const Expression& expression) const {
    return std::visit([&](const auto& node) { return write(node, expression.type); }, expression.node);
  }

 private:
  std::string enclosed(const ExprPtr& expression) const { return "(" + write(*expression) + ")"; }

  std::string result(const ExprPtr& expression, const Type& whole) const {
    return collate(operand(expression, whole), expression->type, whole.collation);
  }

  /// Rows of different shapes can meet in a CASE or an array only while they are anonymous.
  std::string operand(const ExprPtr& expression, const Type& whole) const {
    const auto* row = std::get_if<Call>(&expression->node);
    const Type& type = expression->type;
    const bool isUnnamed = row && row->name == "row" && isAnonymous(type) && type.fields &&
                           !type.fields->empty() && type.fields->front().name == "f1";
    return isUnnamed && isShapeless(whole) ? "(" + write(*row, whole) + ")" : enclosed(expression);
  }

  std::string write(const ColumnRef& column, const Type&) const { return column_(column.id); }

  std::string write(const Constant& constant, const Type& type) const {
    return (constant.wire ? quoteLiteral(constant.text) : "NULL") + "::" + type.baseName;
  }

  std::string write(const Call& call, const Type& whole) const {
    std::string sql = call.sql.front();
    for (size_t i = 0; i + 1 < call.sql.size(); ++i) {
      const Type& type = call.arguments[i]->type;
      std::string argument = operand(call.arguments[i], whole);
      // A cast to a domain checks its constraints again: make none that is not needed.
      const bool takesBase =
          i < call.signature.size() ? call.signature[i] == type.base : call.name != "array";
      if (type.oid != type.base)
        argument =
            takesBase ? "(" + argument + "::" + type.baseName + ")" : asDomain(argument, *call.arguments[i]);
      sql += collate(argument, type, call.collation) + call.sql[i + 1];
    }
    return call.name == "row" && !isShapeless(whole) ? sql + "::" + whole.name : sql;
  }

  std::string write(const Relabel& relabel, const Type& type) const {
    if (relabel.input->type.base == type.base) return write(*relabel.input);
    return enclosed(relabel.input) + "::" + type.baseName;
  }

  std::string write(const Logical& logical, const Type&) const {
    if (logical.kind == Logical::Kind::Not) return "NOT " + enclosed(logical.operands.front());
    std::string sql;
    for (const ExprPtr& operand : logical.operands) {
      if (!sql.empty()) sql += logical.kind == Logical::Kind::And ? " AND " : " OR ";
      sql += enclosed(operand);
    }
    return sql;
  }

  /// IS NULL would look at a composite's fields.
  std::string write(const IsNull& test, const Type&) const {
    return enclosed(test.input) + " IS NOT DISTINCT FROM NULL";
  }

  std::string write(const Case& choice, const Type& type) const {
    std::string sql = "CASE";
    for (const Case::Branch& branch : choice.branches) {
      sql += " WHEN " + enclosed(branch.condition) + " THEN " + result(branch.result, type);
    }
    return sql + " ELSE " + result(choice.otherwise, type) + " END";
  }

  std::string write(const Coalesce& coalesce, const Type& type) const {
    std::string sql;
    for (const ExprPtr& operand : coalesce.operands) sql += (sql.empty() ? "" : ", ") + result(operand, type);
    return "COALESCE(" + sql + ")";
  }

  std::string write(const Raise&, const Type&) const { throw std::logic_error("a Raise has no SQL"); }
  std::string write(const Subquery&, const Type&) const { throw std::logic_error("a Subquery has no SQL"); }

  const std::function<std::string(ColumnId)>& column_;
};

}  // namespace

bool isCollatable(const Type& type) {
  using kernel::Family;
  if (type.element) return isCollatable(*type.element);
  return type.collation.oid != 0 || type.family == Family::Text || type.family == Family::Bpchar ||
         type.family == Family::Citext;
}

std::string toSql(const Expression& expression, const std::function<std::string(ColumnId)>& column) {
  return Writer(column).write(expression);
}

std::string quoteLiteral(std::string_view text) {
  std::string sql = text.find_first_of("\\$") == std::string_view::npos ? "'" : "E'";
  for (const char c : text) {
    if (c == '$') {
      sql += "\\044";
      continue;
    }
    if (c == '\'' || c == '\\') sql += c;
    sql += c;
  }
  return sql + "'";
}

}  // namespace domino::ir
