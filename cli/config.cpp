#include "cli/config.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "cli/commands.h"

namespace domino::cli {

namespace {

std::string textOf(const toml::node& value, const Setting& setting) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  throw UsageError(
      fmt::format("{}: the value of \"{}\" must be a string or an integer", setting.place, setting.key));
}

}  // namespace

std::vector<Setting> readConfig(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    throw UsageError(path + " is a directory");
  toml::table table;
  try {
    table = toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    if (at.line == 0) throw UsageError("cannot read " + path);
    const std::string_view description = error.description();
    throw UsageError(fmt::format("{}:{}:{}: {}", path, at.line, at.column,
                                 description.substr(0, description.find(", saw"))));
  }
  std::vector<Setting> settings;
  for (const auto& [key, value] : table) {
    Setting& setting = settings.emplace_back();
    setting.key = key.str();
    std::ranges::replace(setting.key, '_', '-');
    setting.place = fmt::format("{}:{}", path, key.source().begin.line);
    if (const toml::array* array = value.as_array()) {
      for (const toml::node& element : *array) setting.values.push_back(textOf(element, setting));
    } else {
      setting.values.push_back(textOf(value, setting));
    }
  }
  return settings;
}

}  // namespace domino::cli
