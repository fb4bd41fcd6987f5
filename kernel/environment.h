// What a stream's expressions depend on besides their arguments.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/type.h"

namespace domino::kernel {

/// The settings that were fixed when a stream was created.
struct Settings {
  int serverVersion = 150000;
  /// By PostgreSQL's names, as SHOW prints them: TimeZone, DateStyle, IntervalStyle, extra_float_digits,
  /// bytea_output, lc_monetary, lc_numeric, lc_time and so on. One that is absent has its default, in UTC.
  std::map<std::string, std::string> values;

  std::string_view valueOr(const std::string& name, std::string_view fallback) const;
};

/// Owns the time zone, collators and enum orders of one stream. One thread uses it at a time.
class Environment {
 public:
  explicit Environment(Settings settings);
  ~Environment();

  const Settings& settings() const;

  /// The enum types that a Comparer or Site was made for. Their labels must be set before code runs.
  std::vector<Oid> enumTypes() const;
  void setEnumLabels(Oid type, const std::vector<std::string>& inOrder);
  /// True once an ordering has met a label that was not set. What was computed since then is void.
  /// Setting that type's labels again makes it false.
  bool missedEnumLabel() const;

  struct Resources;
  Resources& resources() { return *resources_; }

 private:
  std::unique_ptr<Resources> resources_;
};

}  // namespace domino::kernel
