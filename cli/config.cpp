#include "cli/config.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <system_error>

#include "cli/commands.h"
#include "cli/io.h"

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
  toml::table table;
  try {
    const std::string text = readScript(path);
    if (text.find('\0') != std::string::npos)
      throw UsageError(path + " holds a zero byte, as a file in UTF-16 does; save it as UTF-8");
    if (text.find('\x1b') != std::string::npos)
      throw UsageError(path + " holds terminal colour codes (ANSI escape sequences)");
    table = toml::parse(text, path);
  } catch (const std::system_error& error) {
    throw UsageError(error.what());
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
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
