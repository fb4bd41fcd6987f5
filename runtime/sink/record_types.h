// The composite types that stand in for a plan's anonymous records. See ir/records.h.
#pragma once

#include <map>
#include <string>

#include "runtime/sink/objects.h"
#include "runtime/sink/transport.h"

namespace domino::sink {

class RecordTypes {
 public:
  /// Makes those that do not exist yet, with an objectName() that begins with `prefix`. A record comes after
  /// those that it holds.
  RecordTypes(pg::Connection& connection, StreamId stream, std::string_view prefix, Types records);

  /// The type itself, unless it is one of the records or an array of one.
  kernel::Type standIn(const kernel::Type& type) const;
  /// The token itself, unless it is the name of one of the records.
  std::string_view standIn(std::string_view token) const;

 private:
  std::map<std::string, kernel::Type, std::less<>> byName_;
};

}  // namespace domino::sink
