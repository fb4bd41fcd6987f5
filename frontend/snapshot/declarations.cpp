#include "frontend/snapshot/declarations.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "frontend/expression/binder.h"
#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {
namespace {

using Kind = ir::Table::Kind;

/// Whether the grammar's `declaration` is meant to cover the statement.
bool isDeclaration(const std::vector<Token>& tokens) {
  if (tokens.size() < 4) return false;
  if (tokens[0].is("alter")) return tokens[1].is("table");
  const auto object = std::find_if(tokens.begin() + 1, tokens.end(), [](const Token& token) {
    return !token.isAny({"or", "replace", "global", "local", "temp", "temporary", "unlogged", "foreign",
                         "recursive", "materialized"});
  });
  if (!tokens[0].is("create")) return false;
  const auto as =
      std::find_if(object, tokens.end() - 1, [](const Token& token) { return token.isAny({"as", "("}); });
  if (object->is("table")) return !as->is("as");
  if (object->is("type")) return as->is("as") && (as + 1)->isAny({"enum", "("});
  if (object->is("function"))
    return std::ranges::any_of(tokens, [](const Token& token) { return token.is("returns"); });
  return object->isAny({"domain", "view", "collation"});
}

[[noreturn]] void refuseMissing(Span span, std::string message, std::string sqlState) {
  throw Refusal(Diagnostic{"", std::move(message), span, "Declare it earlier in the file, or pass --db.",
                           std::move(sqlState)});
}

}  // namespace

class Declarations::Reader {
 public:
  Reader(Declarations& declarations, std::string_view statement)
      : declarations_(declarations), catalog_(declarations.catalog_), tree_(statement) {}

  void read() {
    Sql::DeclarationContext* node = tree_.declaration();
    if (node->createTable()) createTable(node->createTable());
    if (node->alterTable()) alterTable(node->alterTable());
    if (node->createType()) createType(node->createType());
    if (node->createDomain()) createDomain(node->createDomain());
    if (node->createView()) createView(node->createView());
    if (node->createFunction()) createFunction(node->createFunction());
    if (node->createCollation()) createCollation(node->createCollation());
  }

 private:
  bool mentions(std::initializer_list<std::string_view> words) const {
    return std::ranges::search(tree_.tokens(), words, &Token::is).size() == words.size();
  }

  ir::Table* findTable(const QualifiedName& name) {
    const ir::Table* table = catalog_.findTable(name.schema, name.name);
    return table && declarations_.tables_.contains(table->oid) ? declarations_.tables_[table->oid] : nullptr;
  }

  ir::Table& table(Sql::QualifiedNameContext* node) {
    const QualifiedName name = tree_.qualifiedName(node);
    ir::Table* table = findTable(name);
    if (!table) refuseMissing(name.span, fmt::format("relation \"{}\" does not exist", name.name), "42P01");
    return *table;
  }

  ir::Attribute& column(ir::Table& table, const Identifier& name) {
    const auto found = std::ranges::find(table.columns, name.text, &ir::Attribute::name);
    if (found == table.columns.end())
      refuseMissing(name.span, fmt::format("column \"{}\" does not exist", name.text), "42703");
    return *found;
  }

  ir::Oid add(ir::Table table, Sql::QualifiedNameContext* node) {
    const QualifiedName name = tree_.qualifiedName(node);
    table.schema = name.schema;
    table.name = name.name;
    return declarations_.addTable(std::move(table));
  }

  /// A type that the script does not declare is taken for an extension's.
  ir::Type type(Sql::TypeNameContext* node) {
    static const std::map<std::string, std::string> serials{{"smallserial", "int2"}, {"serial2", "int2"},
                                                            {"serial", "int4"},      {"serial4", "int4"},
                                                            {"bigserial", "int8"},   {"serial8", "int8"}};
    ast::TypeName type = buildType(tree_, node);
    QualifiedName& name = type.name;
    if (name.schema.empty() && serials.contains(name.name)) name.name = serials.at(name.name);
    if (catalog_.findType(name.schema, name.name) == 0) catalog_.addOpaqueType(name.schema, name.name);
    return ExpressionBinder(catalog_, settings_).bindType(type);
  }

  ir::Oid collation(Sql::QualifiedNameContext* node) {
    const QualifiedName name = tree_.qualifiedName(node);
    if (const ir::Oid known = catalog_.findCollation(name.schema, name.name)) return known;
    const bool isIcu = name.name.ends_with("-x-icu");
    ir::Collation collation;
    collation.provider = isIcu ? ir::Collation::Provider::Icu : ir::Collation::Provider::Libc;
    collation.locale = collation.ctype = name.name.substr(0, name.name.rfind("-x-icu"));
    return catalog_.addCollation(name.schema, name.name, collation);
  }

  static void append(ir::Table& table, ir::Attribute column) {
    if (std::ranges::count(table.columns, column.name, &ir::Attribute::name) > 0) return;
    column.number = static_cast<int16_t>(table.columns.empty() ? 1 : table.columns.back().number + 1);
    table.columns.push_back(std::move(column));
  }

  void addColumn(ir::Table& table, Sql::ColumnDefinitionContext* node) {
    const ir::Type declared = type(node->typeName());
    const Identifier name = tree_.identifier(node->name());
    append(table, {0, name.text, declared.oid, declared.typmod});
    constrain(table, column(table, name), node->columnConstraint());
  }

  void constrain(ir::Table& table, ir::Attribute& column,
                 const std::vector<Sql::ColumnConstraintContext*>& constraints) {
    for (Sql::ColumnConstraintContext* constraint : constraints) {
      if (constraint->qualifiedName()) column.collation = collation(constraint->qualifiedName());
      if (constraint->primaryKey) table.primaryKey = {column.number};
      if (constraint->primaryKey || constraint->notNull) column.notNull = true;
    }
  }

  void constrain(ir::Table& table, Sql::TableConstraintContext* constraint) {
    if (!constraint->nameList()) return;
    table.primaryKey.clear();
    for (const Identifier& name : tree_.identifiers(constraint->nameList())) {
      column(table, name).notNull = true;
      table.primaryKey.push_back(column(table, name).number);
    }
  }

  void inherit(ir::Table& child, const std::vector<ir::Attribute>& columns) {
    for (const ir::Attribute& column : columns) append(child, column);
  }

  void createTable(Sql::CreateTableContext* node) {
    if (node->ifNotExists() && findTable(tree_.qualifiedName(node->qualifiedName(0)))) return;
    ir::Table created;
    if (mentions({"partition", "by"})) created.kind = Kind::Partitioned;
    if (node->foreign) created.kind = Kind::Foreign;
    for (Sql::PersistenceContext* word : node->persistence()) {
      created.persistence = tree_.first(word).is("unlogged") ? ir::Table::Persistence::Unlogged
                                                             : ir::Table::Persistence::Temporary;
    }
    if (node->partitionOf) {
      created.columns = table(node->partitionOf).columns;
      created.primaryKey = table(node->partitionOf).primaryKey;
      attach(table(node->partitionOf), created);
    }
    if (node->ofType) {
      const QualifiedName name = tree_.qualifiedName(node->ofType);
      const ir::Oid type = catalog_.findType(name.schema, name.name);
      if (type == 0) refuseMissing(name.span, fmt::format("type \"{}\" does not exist", name.name), "42704");
      inherit(created, catalog_.typeInfo(type).fields);
    }
    if (node->inherits()) {
      for (Sql::QualifiedNameContext* parent : node->inherits()->qualifiedName()) {
        table(parent).hasInheritanceChildren = true;
        inherit(created, table(parent).columns);
      }
    }
    for (Sql::TableElementContext* element : node->tableElement()) {
      if (element->like) inherit(created, table(element->qualifiedName()).columns);
      if (element->columnDefinition()) addColumn(created, element->columnDefinition());
    }
    for (Sql::TableElementContext* element : node->tableElement()) {
      if (element->tableConstraint()) constrain(created, element->tableConstraint());
    }
    add(std::move(created), node->qualifiedName(0));
  }

  static void attach(ir::Table& parent, const ir::Table& partition) {
    if (partition.persistence == ir::Table::Persistence::Unlogged) parent.persistence = partition.persistence;
  }

  /// pg_dump also alters sequences and views as tables, so an unknown name is no error.
  void alterTable(Sql::AlterTableContext* node) {
    ir::Table* altered = findTable(tree_.qualifiedName(node->tableName()->qualifiedName()));
    if (!altered) return;
    for (Sql::AlterationContext* alteration : node->alteration()) alter(*altered, alteration);
  }

  void alter(ir::Table& altered, Sql::AlterationContext* node) {
    if (node->tableConstraint()) constrain(altered, node->tableConstraint());
    if (node->columnDefinition()) addColumn(altered, node->columnDefinition());
    if (node->attached) attach(altered, table(node->attached));
    if (node->parentTable) table(node->parentTable).hasInheritanceChildren = true;
    if (node->dropped) {
      std::erase_if(altered.columns, [&](const ir::Attribute& column) {
        const bool isDropped = column.name == tree_.identifier(node->dropped).text;
        if (isDropped && std::ranges::count(altered.primaryKey, column.number) > 0)
          altered.primaryKey.clear();
        return isDropped;
      });
    } else if (node->renamed) {
      column(altered, tree_.identifier(node->renamed)).name = tree_.identifier(node->newName).text;
    } else if (node->newName) {
      ir::Table renamed = altered;
      renamed.name = tree_.identifier(node->newName).text;
      declarations_.addTable(std::move(renamed));
    } else if (node->altered && node->typeName()) {
      const ir::Type declared = type(node->typeName());
      ir::Attribute& retyped = column(altered, tree_.identifier(node->altered));
      retyped.type = declared.oid;
      retyped.typmod = declared.typmod;
      retyped.collation = node->collation ? collation(node->collation) : 0;
    } else if (node->altered) {
      column(altered, tree_.identifier(node->altered)).notNull = node->set != nullptr;
    }
  }

  void createType(Sql::CreateTypeContext* node) {
    const QualifiedName name = tree_.qualifiedName(node->qualifiedName());
    ir::Table fields;
    for (Sql::ColumnDefinitionContext* field : node->columnDefinition()) addColumn(fields, field);
    std::vector<std::string> labels;
    for (Sql::StringContext* label : node->string()) labels.push_back(stringOf(tree_.first(label)));
    node->isEnum ? catalog_.addEnum(name.schema, name.name, labels)
                 : catalog_.addComposite(name.schema, name.name, fields.columns);
  }

  void createDomain(Sql::CreateDomainContext* node) {
    const QualifiedName name = tree_.qualifiedName(node->qualifiedName());
    catalog_.addDomain(name.schema, name.name, type(node->typeName()),
                       mentions({"check"}) || mentions({"not", "null"}));
  }

  void createView(Sql::CreateViewContext* node) {
    ir::Table view;
    view.kind = node->materialized ? Kind::MaterializedView : Kind::View;
    for (const Identifier& name : tree_.identifiers(node->nameList())) append(view, {0, name.text, 0});
    std::span<const Token> query(tree_.tokens());
    query = query.subspan(node->as->getTokenIndex() + 1);
    // WITH DATA and WITH CHECK OPTION are no part of it.
    const auto isLast = [](const Token& token) {
      return token.isAny({"data", "no", "option", "check", "local", "cascaded"});
    };
    const auto before = std::find_if_not(query.rbegin() + 1, query.rend(), isLast);
    const size_t end = before != query.rend() && before->is("with") ? before->offset : query.back().offset;
    std::string sql(tree_.text({query.front().offset, end}));
    if (mentions({"recursive", "view"})) {
      const std::string name = ir::quoteAlways(tree_.qualifiedName(node->qualifiedName()).name);
      sql = fmt::format("WITH RECURSIVE {0} {1} AS ({2}) TABLE {0}", name,
                        node->nameList() ? tree_.text(tree_.span(node->nameList())) : "", sql);
    }
    catalog_.define(add(std::move(view), node->qualifiedName()), {.sql = sql});
  }

  /// Empty for another language.
  std::string bodyInSql(Sql::CreateFunctionContext* node) const {
    const std::vector<Token>& tokens = tree_.tokens();
    for (Sql::TailContext* part : node->tail()) {
      const size_t at = part->start->getTokenIndex();
      if (tokens[at].isAny({"return", "begin"}))
        return std::string(tree_.text({tokens[at].offset, tokens.back().offset}));
      if (tokens[at].is("as") && tokens[at + 1].kind == Token::Kind::String && mentions({"language", "sql"}))
        return stringOf(tokens[at + 1]);
    }
    return "";
  }

  void createFunction(Sql::CreateFunctionContext* node) {
    using Volatility = ir::FunctionInfo::Volatility;
    const QualifiedName name = tree_.qualifiedName(node->qualifiedName());
    ir::FunctionInfo function{.schema = name.schema, .name = name.name};
    function.volatility = mentions({"stable"}) ? Volatility::Stable : Volatility::Volatile;
    if (mentions({"immutable"})) function.volatility = Volatility::Immutable;
    function.strict = mentions({"strict"}) || mentions({"returns", "null"});
    function.returnsSet = node->setOf != nullptr;
    function.result =
        node->typeName() ? type(node->typeName()).oid : catalog_.findType("pg_catalog", "record");
    ir::Definition definition{.sql = bodyInSql(node)};
    for (Sql::ParameterContext* parameter : node->parameter()) {
      if (tree_.first(parameter).is("out")) continue;
      function.arguments.push_back(type(parameter->typeName()).oid);
      function.argumentNames.push_back(
          parameter->functionName() ? tree_.identifier(parameter->functionName()).text : "");
      if (tree_.first(parameter).is("variadic"))
        function.variadic = catalog_.typeInfo(function.arguments.back()).element;
      if (parameter->expr()) definition.defaults.emplace_back(tree_.text(tree_.span(parameter->expr())));
    }
    function.defaults = definition.defaults.size();
    function.isSql = !definition.sql.empty() && function.result != kernel::oid::Record;
    catalog_.define(catalog_.addFunction(std::move(function)), std::move(definition));
  }

  void createCollation(Sql::CreateCollationContext* node) {
    using Provider = ir::Collation::Provider;
    ir::Collation created = node->original ? catalog_.collation(collation(node->original))
                                           : ir::Collation{.provider = Provider::Libc};
    for (const Option& option :
         node->optionList() ? tree_.options(node->optionList()) : std::vector<Option>{}) {
      const std::string value = option.value.value_or("true");
      if (option.name == "provider" && lowerCase(value) == "icu") created.provider = Provider::Icu;
      if (option.name == "provider" && lowerCase(value) == "builtin") created.provider = Provider::Builtin;
      if (option.name == "locale" || option.name == "lc_collate") created.locale = value;
      if (option.name == "locale" || option.name == "lc_ctype") created.ctype = value;
      if (option.name == "rules") created.rules = value;
      if (option.name == "deterministic")
        created.deterministic = lowerCase(value) != "false" && lowerCase(value) != "off";
    }
    const QualifiedName name = tree_.qualifiedName(node->qualifiedName(0));
    catalog_.addCollation(name.schema, name.name, created);
  }

  Declarations& declarations_;
  SnapshotCatalog& catalog_;
  const kernel::Settings settings_;
  Tree tree_;
};

void Declarations::apply(std::string_view statement) {
  if (isDeclaration(scanAll(statement))) Reader(*this, statement).read();
}

void Declarations::addStream(const CreateStream& statement, const BoundStream& stream) {
  const ir::Query& query = stream.query;
  ir::Table table{
      .schema = statement.name.schema, .name = statement.name.name, .isAggregateStream = stream.aggregates};
  for (size_t i = 0; i < query.output.size(); ++i) {
    const ir::Type& type = query.columns[query.output[i]].type;
    table.columns.push_back(
        {static_cast<int16_t>(i + 1), query.outputNames[i], type.oid, type.typmod, type.collation.oid});
  }
  for (const size_t position : query.primaryKey) {
    table.primaryKey.push_back(table.columns[position].number);
    table.columns[position].notNull = true;
  }
  addTable(std::move(table));
}

ir::Oid Declarations::addTable(ir::Table table) {
  ir::Table& added = catalog_.addTable(std::move(table));
  tables_[added.oid] = &added;
  return added.oid;
}

}  // namespace domino::frontend
