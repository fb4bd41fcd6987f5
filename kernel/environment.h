// What a stream's expressions depend on besides their arguments.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/type.h"

namespace domino::kernel {

namespace text {
class Delegate;
}
namespace time {
struct Transitions;
}

/// The settings on which the values of expressions depend.
inline constexpr std::string_view kFixedSettings[] = {"TimeZone",
                                                      "DateStyle",
                                                      "IntervalStyle",
                                                      "timezone_abbreviations",
                                                      "extra_float_digits",
                                                      "bytea_output",
                                                      "lc_monetary",
                                                      "lc_numeric",
                                                      "lc_time",
                                                      "default_text_search_config",
                                                      "xmlbinary",
                                                      "xmloption",
                                                      "array_nulls"};

/// The settings that were fixed when a stream was created.
struct Settings {
  int serverVersion = 150000;
  /// By PostgreSQL's names, as SHOW prints them. One that is absent has its default, in UTC.
  std::map<std::string, std::string> values;

  // A stored plan leaves out these three. Whoever loads it connects them to the server.

  /// The server's rules for a time zone; null if it has no such zone. Without it, this machine's apply.
  std::function<std::shared_ptr<const time::Transitions>(std::string_view name)> zones;
  /// Serves the collations that this machine lacks, or has in another version than the server.
  std::shared_ptr<const text::Delegate> delegate;
  /// Has the server compute an expression of built-in functions under `values`. It gives the binary form, or
  /// nothing for NULL. Any thread may call it.
  std::function<std::optional<std::string>(const std::string& sql)> compute;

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

  /// Throws what the delegate threw, which a kernel cannot. What was computed since then is void.
  void rethrowFailure() const {
    if (failure_) [[unlikely]]
      std::rethrow_exception(failure_);
  }

  struct Resources;
  Resources& resources() { return *resources_; }

 private:
  std::exception_ptr failure_;
  std::unique_ptr<Resources> resources_;
};

}  // namespace domino::kernel
