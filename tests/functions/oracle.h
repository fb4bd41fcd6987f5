// A database whose answers the kernels must match.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/context.h"
#include "kernel/environment.h"
#include "tests/support/cluster.h"

namespace domino::testing {

struct Value {
  std::optional<std::string> text;  ///< Absent for NULL.
  std::string wire;
};
using Row = std::vector<Value>;

/// What a call gave: a value, NULL or an error.
struct Answer {
  static Answer ofKernel(kernel::Status status, const kernel::Context& context, const kernel::Type& type,
                         kernel::Datum result);
  static Answer ofWire(const kernel::Type& type, std::string wire);

  bool operator==(const Answer&) const = default;
  std::string describe(const kernel::Type& type) const;

  kernel::Status status = kernel::Status::Null;
  std::string bytes;  ///< The binary transfer format, with one spelling of NaN; or the SQLSTATE and message.
};

/// A row as a kernel takes it. It points into the row.
struct Arguments {
  static constexpr size_t kMost = 8;

  Arguments(std::span<const kernel::Type> types, const Row& row);

  kernel::Datum values[kMost]{};
  bool nulls[kMost]{};
};

std::string describe(const Row& row);

class Oracle {
 public:
  /// Turkish has a real libc collation, and unusual cases.
  enum class Locale { Plain, Turkish };

  explicit Oracle(Locale locale = Locale::Plain);

  pg::Connection& connection() { return connection_; }
  const kernel::Settings& settings() const { return settings_; }
  void setTimeZone(const std::string& zone);

  /// The first is the database's default.
  std::span<const kernel::Collation> collations() const { return collations_; }
  /// By pg_type's name, which is also the result's baseName. The collation applies only if the type has one.
  kernel::Type type(std::string_view name, const kernel::Collation& collation) const;
  kernel::Type type(std::string_view name) const { return type(name, collations_.front()); }
  const std::string& typeName(kernel::Oid type) const { return typeNames_.at(type); }

  std::vector<Value> read(const kernel::Type& type, const std::vector<std::string>& literals);

  /// Selects `expression` from the rows, whose columns are named a, b, c and so on. `clauses` follow FROM.
  /// If the statement fails, the one answer is its error. Throws if the result has another type than
  /// `result`.
  std::vector<Answer> select(const std::string& expression, const kernel::Type& result,
                             std::span<const kernel::Type> columns, std::span<const Row> rows,
                             const std::string& clauses = {});

 private:
  kernel::Collation describeCollation(const std::string& name, kernel::Collation::Provider provider,
                                      const std::string& locale);

  Database database_;
  pg::Connection connection_ = database_.connect();
  kernel::Settings settings_;
  std::vector<kernel::Collation> collations_;
  std::map<kernel::Oid, std::string> typeNames_;
  std::map<std::string, kernel::Oid, std::less<>> typeOids_;
};

}  // namespace domino::testing
