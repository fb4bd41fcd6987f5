// The messages of the pgoutput plugin, in protocol version 1, and those of two-phase commits.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernel/wire_reader.h"
#include "runtime/tlog/tick.h"

namespace domino::decoder::pgoutput {

using tlog::Lsn;
using tlog::Oid;

/// PostgreSQL counts time from 2000-01-01, which is this many microseconds after 1970.
inline constexpr int64_t kEpochMicros = 946'684'800'000'000;

struct ProtocolError : std::runtime_error {
  explicit ProtocolError(const std::string& what) : runtime_error("logical decoding sent " + what) {}
};

struct Begin {
  tlog::Commit commit;
  int64_t commitTime;  ///< Microseconds since 2000.
};

struct Commit {
  Lsn end;
};

/// Ends the changes of a prepared transaction, whose Begin has the place of its PREPARE.
struct Prepare {
  Lsn end;
  std::string_view gid;
};

/// COMMIT PREPARED or ROLLBACK PREPARED.
struct Outcome {
  Begin begin;
  Lsn end;
  std::string_view gid;
  bool isCommit;
};

/// Precedes a Relation that has a column of a type that is not built in. A domain has its base type's name.
struct Type {
  Oid oid;
  std::string_view schema;  ///< Empty for pg_catalog.
  std::string_view name;
};

struct Relation {
  struct Column {
    std::string name;
    Oid type;
    bool operator==(const Column&) const = default;
  };
  Oid oid;
  std::string name;
  char replicaIdentity;
  std::vector<Column> columns;
  bool operator==(const Relation&) const = default;
};

struct Value {
  enum class Kind : char { Null = 'n', Unchanged = 'u', Text = 't', Binary = 'b' };
  Kind kind;
  std::string_view bytes;
};

struct Change {
  enum class Kind : char { Insert = 'I', Update = 'U', Delete = 'D' };
  enum class Old : char { None, Key, Whole };
  Kind kind;
  Oid relation;
  Old old;
  std::span<const Value> oldRow;
  std::span<const Value> newRow;
};

struct Truncate {
  std::vector<Oid> relations;
};

/// From pg_logical_emit_message.
struct Emitted {
  bool transactional;
  std::string_view prefix;
  std::string_view content;
};

/// Names the server that a replicated transaction came from.
struct Origin {};

using Message =
    std::variant<Change, Begin, Commit, Prepare, Outcome, Type, Relation, Truncate, Emitted, Origin>;

class Parser {
 public:
  /// Safe on any bytes; throws std::runtime_error. The result points into them, and lasts until the next
  /// call.
  Message parse(std::string_view bytes);

 private:
  Change parseChange(Change::Kind kind, kernel::WireReader& wire);

  std::vector<Value> oldRow_;
  std::vector<Value> newRow_;
};

}  // namespace domino::decoder::pgoutput
