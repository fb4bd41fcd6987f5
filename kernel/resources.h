// What an Environment lends to comparers and kernels. All of it lives as long as the Environment.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernel/environment.h"
#include "kernel/text/collation.h"

namespace domino::kernel {

/// The order of one enum type's labels.
class EnumOrder {
 public:
  void setLabels(const std::vector<std::string>& inOrder);
  /// Labels that were not set come last, in the order of their bytes.
  int compare(std::string_view a, std::string_view b);
  bool missedLabel() const { return missedLabel_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  int rank(std::string_view label);

  std::unordered_map<std::string, int, Hash, std::equal_to<>> ranks_;
  bool missedLabel_ = false;
};

struct Environment::Resources {
  template <typename Service>
  using ByCollation = std::vector<std::pair<Collation, std::unique_ptr<const Service>>>;

  /// Both are null for a collation that this machine cannot follow, unless the settings have a delegate.
  const text::Collator* collator(const Collation& collation);
  const text::CaseMapper* caseMapper(const Collation& collation);

  Settings settings;
  std::exception_ptr& failure;
  std::map<Oid, EnumOrder> enumOrders;
  ByCollation<text::Collator> collators;
  ByCollation<text::CaseMapper> caseMappers;
};

}  // namespace domino::kernel
