// What a collation decides: the order of text, and the case of letters.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "kernel/arena.h"
#include "kernel/type.h"

namespace domino::kernel::text {

/// Whether the collation is the database's default.
bool isDefault(const Collation& collation);

class Delegate;

class Collator {
 public:
  /// Null unless this machine is sure to order text as the server does.
  static std::unique_ptr<const Collator> open(const Collation& collation);
  /// Asks the delegate each time. If that throws, `failure` is set, and the answers mean nothing.
  static std::unique_ptr<const Collator> delegated(const Delegate& delegate, const Collation& collation,
                                                   std::exception_ptr& failure);
  virtual ~Collator() = default;

  /// Under a deterministic collation, zero only for the same bytes.
  virtual int compare(std::string_view a, std::string_view b) const = 0;
  /// The same bytes for exactly the texts that compare as equal.
  virtual std::string_view key(Arena&, std::string_view text) const { return text; }
};

class CaseMapper {
 public:
  enum class Case { Lower, Upper, Title };

  /// Null unless this machine is sure to change case as the server does.
  static std::unique_ptr<const CaseMapper> open(const Collation& collation);
  /// As Collator::delegated().
  static std::unique_ptr<const CaseMapper> delegated(const Delegate& delegate, const Collation& collation,
                                                     std::exception_ptr& failure);
  virtual ~CaseMapper() = default;

  virtual std::string_view map(Arena& arena, std::string_view text, Case target) const = 0;
  std::string_view lower(Arena& arena, std::string_view text) const { return map(arena, text, Case::Lower); }
};

/// The server, which has the last word on its collations. Any thread may ask, and any call may throw.
class Delegate {
 public:
  virtual ~Delegate() = default;
  /// The version of the collation that the server has now.
  virtual std::string versionOf(const Collation& collation) const = 0;
  virtual int compare(const Collation& collation, std::string_view a, std::string_view b) const = 0;
  virtual std::string map(const Collation& collation, std::string_view text,
                          CaseMapper::Case target) const = 0;
};

}  // namespace domino::kernel::text
