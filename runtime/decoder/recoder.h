// Turns changes that were decoded as text into binary ones.
//
// A type such as aclitem has no binary form. Inside an array or a composite, it makes the server's binary
// decoding fail, for every table of the slot. While such values come, the slot is read as text.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/decoder/pgoutput.h"
#include "runtime/decoder/text_values.h"
#include "runtime/decoder/ticker.h"
#include "runtime/postgres/connection.h"

namespace domino::decoder {

using kernel::Oid;

class Recoder {
 public:
  explicit Recoder(pg::Connection connection) : connection_(std::move(connection)) {}

  /// Call it only when no change is kept.
  void define(const pgoutput::Relation& relation);
  /// Keeps the message of a change, and gives whether it is time to flush.
  bool keep(std::string_view message);
  /// Gives each change that was kept, with the size of its message. A value with no binary form stays text.
  void flush(const std::function<void(const pgoutput::Change&, size_t)>& consume);

  /// When it last met a value that binary decoding would have failed on.
  Clock::time_point lastNeeded() const { return lastNeeded_; }

 private:
  struct Type {
    enum class Kind { Gone, Text, Simple, Array, Composite, Range, Multirange };
    Kind kind = Kind::Gone;
    std::string name;
    std::vector<Oid> parts;
    char delimiter = ',';
    bool hasBinaryForm = true;
    bool breaksDecoding = false;  ///< Only a part lacks one.
  };

  const Type& typeOf(Oid oid);
  /// Nothing if the server has not read a part, which is then noted for askServer().
  Wire recode(Oid oid, std::string_view text);
  std::span<const pgoutput::Value> recode(Oid relation, std::span<const pgoutput::Value> row,
                                          std::vector<pgoutput::Value>& values,
                                          std::vector<std::string>& bytes);
  void askServer(const std::string& type, std::span<std::pair<const std::string, Wire>*> values);

  pg::Connection connection_;
  pgoutput::Parser parser_;
  std::unordered_map<Oid, std::vector<Oid>> relations_;
  std::map<Oid, Type> types_;
  std::vector<std::string> messages_;
  size_t bytes_ = 0;
  /// By type and text.
  std::map<Oid, std::unordered_map<std::string, Wire>> values_;
  Clock::time_point lastNeeded_ = Clock::now();
};

}  // namespace domino::decoder
