// The type of the parameters in which rows reach a function of a stream's owner.
//
// The server decodes a parameter under our role, before it enters the function, and decoding a domain runs
// its checks, which could do anything. A user's composite type may gain such a field at any time. So a
// composite travels as a twin that we own and that checks nothing, and the function converts it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/sink/objects.h"
#include "runtime/sink/transport.h"

namespace domino::sink {

class Inbound {
 public:
  /// `plain` is the composite that createCompositeSql() made of the types. If that will not do, it makes
  /// objects whose objectName() begins with `prefix`.
  Inbound(pg::Connection& connection, StreamId stream, std::string prefix, std::string plain, Types types);

  const std::string& type() const { return type_; }
  /// SQL for a field of `row`, which is a type(), as that field of the plain composite.
  std::string field(const std::string& row, size_t position) const;

 private:
  /// The name of the type's twin, or its own if decoding it can run no user's code.
  std::string twinOf(kernel::Oid type);
  std::string newName();

  pg::Connection& connection_;
  const StreamId stream_;
  const std::string prefix_;
  std::string type_;
  size_t names_ = 0;
  std::map<kernel::Oid, std::string> twins_;
  /// By position.
  std::map<size_t, std::string> converters_;
};

/// The types under the names that they have now. A stored plan has those of its time.
std::vector<kernel::Type> withPresentNames(pg::Connection& connection, std::vector<kernel::Type> types);

}  // namespace domino::sink
