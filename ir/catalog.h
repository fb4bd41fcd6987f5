// What the binder knows of a database: its tables, types, casts, operators, functions and collations.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/expression.h"

namespace domino::ir {

/// Built-in types that only binding cares about.
namespace type_oid {
inline constexpr Oid Bit = 1560, Varbit = 1562, CString = 2275, Internal = 2281, RecordArray = 2287,
                     AnyNonArray = 2776, AnyRange = 3831, AnyMultirange = 4537, AnyCompatible = 5077,
                     AnyCompatibleArray = 5078, AnyCompatibleNonArray = 5079, AnyCompatibleRange = 5080,
                     AnyCompatibleMultirange = 4538;
}  // namespace type_oid

/// Objects with a lower OID are built in.
inline constexpr Oid kFirstUserOid = 16384;
using kernel::kDefaultCollation;

struct Attribute {
  int16_t number;
  std::string name;
  Oid type;
  int32_t typmod = -1;
  Oid collation = 0;  ///< 0 for the type's own.
  bool notNull = false;
  std::string generation;  ///< The expression of a generated column, as SQL; else empty.
};

struct Table {
  enum class Kind : char {
    Ordinary = 'r',
    Partitioned = 'p',
    View = 'v',
    MaterializedView = 'm',
    Foreign = 'f',
    Sequence = 'S',
    Index = 'i',
    PartitionedIndex = 'I',
    CompositeType = 'c',
    Toast = 't',
  };
  enum class Persistence : char { Permanent = 'p', Unlogged = 'u', Temporary = 't' };

  Oid oid = 0;
  std::string schema;
  std::string name;
  Kind kind = Kind::Ordinary;
  /// Unlogged also for a partitioned table that has such a partition.
  Persistence persistence = Persistence::Permanent;
  bool hasInheritanceChildren = false;  ///< Partitions do not count.
  Oid rowType = 0;
  std::vector<Attribute> columns;   ///< In order, without dropped ones.
  std::vector<int16_t> primaryKey;  ///< Attribute numbers.
  bool primaryKeyIsDeferrable = false;
  double estimatedRows = 1000;
  bool isAggregateStream = false;

  bool isView() const { return kind == Kind::View || kind == Kind::MaterializedView; }
};

/// A row of pg_type, and what hangs on it.
struct TypeInfo {
  enum class Kind : char {
    Base = 'b',
    Composite = 'c',
    Domain = 'd',
    Enum = 'e',
    Pseudo = 'p',
    Range = 'r',
    Multirange = 'm',
  };

  Oid oid = 0;
  std::string schema;
  std::string name;
  Kind kind = Kind::Base;
  char category = 'U';  ///< pg_type.typcategory
  bool preferred = false;
  /// What a domain is declared over, a range's subtype, or a multirange's range.
  Oid underlying = 0;
  int32_t typmod = -1;  ///< That a domain gives its underlying type.
  Oid element = 0;      ///< Of a true array.
  Oid array = 0;
  Oid multirange = 0;  ///< Of a range.
  Oid collation = 0;   ///< 0 if it is not collatable.
  bool hasBinaryFormat = true;
  bool hasBytewiseEquality = false;
  bool hasConstraints = false;  ///< A domain's own CHECK or NOT NULL.
  bool takesModifier = false;
  bool hasImmutableText = true;  ///< Whether its input and output functions are immutable.
  std::string extension;         ///< That it is a member of.
  /// A composite or a range that is not simply ordered by its parts: it has an operator class or a collation.
  bool hasOwnOrder = false;
  std::vector<Attribute> fields;
  std::vector<std::string> labels;  ///< An enum's, in order.
};

struct CastInfo {
  /// A cast applies in its own context and in the later ones.
  enum class Context { Implicit, Assignment, Explicit };
  enum class Method : char { Function = 'f', Binary = 'b', Text = 'i' };

  Context context;
  Method method;
  Oid function = 0;
};

struct FunctionInfo {
  enum class Kind : char { Plain = 'f', Aggregate = 'a', Window = 'w', Procedure = 'p' };
  enum class Volatility : char { Immutable = 'i', Stable = 's', Volatile = 'v' };

  Oid oid = 0;
  std::string schema;
  std::string name;
  std::string extension;  ///< That it is a member of.
  Kind kind = Kind::Plain;
  Volatility volatility = Volatility::Immutable;
  bool strict = true;
  bool returnsSet = false;
  Oid result = 0;
  std::vector<Oid> arguments;
  Oid variadic = 0;  ///< The element type of the last argument, if that is VARIADIC.
  size_t defaults = 0;
  bool hasMutableDefault = false;
  std::vector<std::string> argumentNames;  ///< None, or one for each of `arguments`.
  bool isSql = false;                      ///< A user's, in the language SQL.
  std::vector<Oid> outputs;                ///< The types of its OUT parameters.
  std::vector<std::string> outputNames;    ///< One for each of those, which may be empty.
};

/// The query of a view, or the body of a function in SQL.
struct Definition {
  std::string sql;
  std::vector<std::string> searchPath;  ///< Under which it is to be read.
  std::string ownPath;                  ///< What a function sets search_path to, if it does.
  bool isText = false;       ///< The server has not resolved its names, and so protects nothing that it uses.
  bool isBarrier = false;    ///< A view with security_barrier.
  bool runsAsOwner = false;  ///< A function that is SECURITY DEFINER.
  bool changesSettings = false;       ///< A function that sets others than search_path.
  std::vector<std::string> defaults;  ///< Of a function's last parameters, to be read under the same path.
};

struct OperatorInfo {
  std::string schema;
  std::string name;
  Oid left = 0;  ///< 0 for a prefix operator.
  Oid right = 0;
  Oid function = 0;
  bool isEquality = false;  ///< The `=` of a default B-tree operator family.
};

/// The server refused a literal or a type modifier.
struct InvalidValue : std::runtime_error {
  InvalidValue(const std::string& message, std::string state)
      : std::runtime_error(message), sqlState(std::move(state)) {}
  std::string sqlState;
};

/// An empty schema means the search path. What is returned by reference or pointer lives as long as the
/// catalog. One thread uses it at a time.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Null if there is none. It may be a relation of any kind.
  virtual const Table* findTable(const std::string& schema, const std::string& name) = 0;
  /// For suggestions.
  virtual std::vector<std::string> tableNames(const std::string& schema) = 0;
  virtual std::vector<std::string> functionNames(const std::string& schema) = 0;

  /// By its name in pg_type. 0 if there is none.
  virtual Oid findType(const std::string& schema, const std::string& name) = 0;
  virtual const TypeInfo& typeInfo(Oid type) = 0;
  /// A row of pg_cast, or null.
  virtual const CastInfo* findCast(Oid source, Oid target) = 0;

  /// Every overload, those of earlier schemas of the search path first.
  virtual std::vector<const OperatorInfo*> operators(const std::string& schema, const std::string& name) = 0;
  virtual std::vector<const FunctionInfo*> functions(const std::string& schema, const std::string& name) = 0;
  virtual const FunctionInfo& function(Oid function) = 0;

  /// 0 if there is none.
  virtual Oid findCollation(const std::string& schema, const std::string& name) = 0;
  virtual const Collation& collation(Oid collation) = 0;

  /// The values of texts of a type that involves no domain, or nothing if only a server could tell.
  /// Throws InvalidValue.
  virtual std::optional<std::vector<Constant>> readLiterals(const Type& type,
                                                            const std::vector<std::string>& texts) = 0;
  /// The value of SQL that calls only built-in functions; nothing if it raises an error or there is no
  /// server.
  virtual std::optional<Constant> evaluate(const std::string& sql, const Type& type) = 0;

  /// The typmod that an extension's type makes of what is written after its name. Throws InvalidValue.
  virtual int32_t readModifier(Oid type, const std::vector<std::string>& modifiers) = 0;
  /// The reverse, with the parentheses.
  virtual std::string writeModifier(Oid type, int32_t typmod) = 0;

  virtual Definition definitionOf(const Table& view) = 0;
  /// `callersPath` is the setting search_path under which it is called; empty for the session's.
  virtual Definition definitionOf(const FunctionInfo& function, const std::string& callersPath) = 0;
  /// Makes these schemas the search path, and gives the earlier ones.
  virtual std::vector<std::string> exchangeSearchPath(std::vector<std::string> schemas) = 0;

  /// The full description of a type. A collation of 0 stands for the type's own.
  Type type(Oid type, int32_t typmod = -1, Oid collation = 0);
  Type type(const Attribute& column) { return type(column.type, column.typmod, column.collation); }
  /// With domains removed.
  Oid baseType(Oid type);
  /// As PostgreSQL's messages name it.
  std::string displayName(Oid type);
  /// Whether the type, or any that its values are made of, passes the test.
  bool involves(Oid type, bool (*test)(const TypeInfo&));

 private:
  Type describe(Oid type, int32_t typmod, Oid collation);
  std::string sqlName(Oid type, int32_t typmod);
  kernel::Family familyOf(const TypeInfo& base);
  std::vector<kernel::Field> partsOf(const TypeInfo& base);

  std::map<std::tuple<Oid, int32_t, Oid>, Type> described_;
};

/// In double quotes, unless it is made of lower-case letters, digits and underscores.
std::string quoteName(const std::string& name);
/// In double quotes, for a place where it must not be read as a keyword.
std::string quoteAlways(const std::string& name);
/// As SQL that no search_path affects.
std::string qualifiedName(const std::string& schema, const std::string& name);

}  // namespace domino::ir
