// What a collation decides: the order of text, and the case of letters.
#pragma once

#include <memory>
#include <string_view>

#include "kernel/arena.h"
#include "kernel/type.h"

namespace domino::kernel::text {

/// Whether the collation is the database's default.
bool isDefault(const Collation& collation);

class Collator {
 public:
  /// Null unless this machine is sure to order text as the server does.
  static std::unique_ptr<const Collator> open(const Collation& collation);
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
  virtual ~CaseMapper() = default;

  virtual std::string_view map(Arena& arena, std::string_view text, Case target) const = 0;
  std::string_view lower(Arena& arena, std::string_view text) const { return map(arena, text, Case::Lower); }
};

}  // namespace domino::kernel::text
