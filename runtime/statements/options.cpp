#include "runtime/statements/options.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "runtime/postgres/connection.h"

namespace domino::statements {
namespace {

std::string choose(const frontend::Option& option, const std::vector<std::string_view>& choices) {
  std::string value = absl::AsciiStrToLower(option.value.value_or(std::string(choices.front())));
  if (std::ranges::find(choices, value) != choices.end()) return value;
  throw frontend::Refusal(
      frontend::Diagnostic{.message = fmt::format("invalid value for option \"{}\": {}", option.name, value),
                           .span = option.span,
                           .hint = fmt::format("Use one of: {}.", fmt::join(choices, ", ")),
                           .sqlState = "22023"});
}

std::string quoteOptionName(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return pg::quoteIdentifier(name);
  return pg::quoteIdentifier(name.substr(0, dot)) + "." + pg::quoteIdentifier(name.substr(dot + 1));
}

}  // namespace

Options::Options(const std::vector<frontend::Option>& all) {
  for (const frontend::Option& option : all) {
    if (option.name == "dialect") {
      dialect = choose(option, {"standard", "extended"});
    } else if (option.name == "on_error") {
      onError = choose(option, {"fail", "skip"});
    } else if (option.name == "on_purge") {
      onPurge = option.value;
    } else if (option.name == "stream_group") {
      group = option.value == "none" ? "" : option.value;
    } else if (option.name == "clock") {
      clock = option.value.value_or("");
    } else if (option.name == "paused") {
      const std::string value = choose(option, {"true", "false", "on", "off", "1", "0"});
      paused = value == "true" || value == "on" || value == "1";
    } else {
      storage[option.name] =
          quoteOptionName(option.name) + (option.value ? " = " + pg::quoteLiteral(*option.value) : "");
    }
  }
}

std::string Options::storageSql() const {
  std::vector<std::string_view> parts;
  for (const auto& [name, sql] : storage) parts.emplace_back(sql);
  return fmt::format("({})", fmt::join(parts, ", "));
}

}  // namespace domino::statements
