#include "frontend/parse/storage.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/parse/spelling.h"

namespace domino::frontend {
namespace {

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

bool isYMatrixMethod(std::string_view method) {
  return isAmong(method, {"mars", "mars2", "mars3", "ao_row", "ao_column", "aoco", "aocs", "appendonly",
                          "appendoptimized"});
}

bool isYMatrixOption(std::string_view option) {
  return option.starts_with("compress") ||
         isAmong(option, {"appendonly", "appendoptimized", "orientation", "blocksize", "checksum",
                          "encodechain", "mars3options", "uniquemode", "rowstore_size", "prefer_load_mode",
                          "level_size_amplifier", "automerge"});
}

bool isHeapOption(std::string_view option) {
  return option.starts_with("toast") || option.starts_with("autovacuum_") || option.starts_with("vacuum_") ||
         isAmong(option,
                 {"fillfactor", "parallel_workers", "log_autovacuum_min_duration", "user_catalog_table"});
}

std::string methodNotice(std::string_view method) {
  return fmt::format("PostgreSQL has no {} storage: the table is a heap", upperCase(method));
}

std::string optionsNotice(const std::vector<std::string>& options) {
  return fmt::format("the table is a heap: YMatrix's storage {} {} {} ignored",
                     options.size() == 1 ? "option" : "options", fmt::join(options, ", "),
                     options.size() == 1 ? "is" : "are");
}

std::string clauseNotice(std::string_view clause) {
  return fmt::format("PostgreSQL's tables have no {} clause: it is ignored", clause);
}

}  // namespace domino::frontend
