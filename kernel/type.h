// A SQL type, described fully enough that a stored plan needs no catalog.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernel/datum.h"

namespace domino::kernel {

using Oid = uint32_t;

/// Built-in types have the same OID on every server.
namespace oid {
inline constexpr Oid Bool = 16, Bytea = 17, Char = 18, Name = 19, Int8 = 20, Int2 = 21, Int4 = 23, Text = 25,
                     ObjectId = 26, Json = 114, Xml = 142, Float4 = 700, Float8 = 701, Unknown = 705,
                     TextArray = 1009, Bpchar = 1042, Varchar = 1043, Date = 1082, Time = 1083,
                     Timestamp = 1114, Timestamptz = 1184, Interval = 1186, Timetz = 1266, Numeric = 1700,
                     Record = 2249, Any = 2276, AnyArray = 2277, AnyElement = 2283, Uuid = 2950,
                     AnyEnum = 3500, Jsonb = 3802;

constexpr bool isInteger(Oid type) {
  return type == Int2 || type == Int4 || type == Int8;
}
}  // namespace oid

inline constexpr Oid kDefaultCollation = 100;
/// In bytes. The server cuts a longer identifier, or value of type `name`.
inline constexpr size_t kLongestName = 63;

/// What `=` and `<` mean for a type.
enum class Family : uint8_t {
  Scalar,      ///< By its Rep: bool, integers, floats, numeric, date, time, timestamps and interval.
  Text,        ///< text, varchar and name, under the collation.
  Bpchar,      ///< As Text, without trailing spaces.
  Citext,      ///< As Text, in lower case.
  Binary,      ///< Equal and ordered as its bytes are: bytea and uuid.
  Enum,        ///< Equal by label, ordered as the type says.
  Jsonb,       ///< Equal by structure.
  Array,       ///< By its elements, dimensions and bounds.
  Bytewise,    ///< The server says that equal values have equal bytes. Its order is unknown here.
  Opaque,      ///< Only passes through.
  Composite,   ///< By its fields, where NULL equals NULL and comes last.
  Range,       ///< By its bounds.
  Multirange,  ///< By its ranges.
  // Equal values of these have equal bytes. orders.h has their orders.
  Inet,
  Ltree,
  Tsvector,
};

struct Collation {
  enum class Provider : uint8_t { None, C, Libc, Icu, Builtin };

  Oid oid = 0;
  std::string
      name;  ///< As SQL, qualified and quoted. The database's default is resolved in the fields below.
  Provider provider = Provider::None;
  std::string locale;   ///< LC_COLLATE, or the ICU or built-in locale.
  std::string ctype;    ///< LC_CTYPE, for C and Libc.
  std::string rules;    ///< ICU's tailoring rules.
  std::string version;  ///< What the server's library reports now; empty if it has none.
  bool deterministic = true;

  bool operator==(const Collation&) const = default;
};

struct Field;

struct Type {
  Oid oid = 0;   ///< As declared: perhaps a domain.
  Oid base = 0;  ///< With domains removed.
  int32_t typmod = -1;
  std::string name;      ///< As SQL that is valid under any search_path, with its modifier.
  std::string baseName;  ///< The same for `base`, with no limit on length: `bpchar`, not `character`.
  Family family = Family::Opaque;
  bool textual = false;  ///< It has no binary format, so its Bytes are its text form.
  Collation collation;
  std::shared_ptr<const Type> element;  ///< Of an array.
  /// Of a Composite. A Range has one, its subtype, and a Multirange has its range.
  std::shared_ptr<const std::vector<Field>> fields;

  Rep rep() const;
};

struct Field {
  std::string name;
  Type type;
};

/// Whether values of the two types are laid out and compared alike. The names of fields do not count.
bool areAlike(const Type& a, const Type& b);

/// Bytes for all but bool, the integers, the floats, numeric, date, time, the timestamps and interval.
Rep repOf(Oid baseType);

/// One of the types in `oid`, without modifier. Text types get the C collation.
Type builtinType(Oid type);

}  // namespace domino::kernel
