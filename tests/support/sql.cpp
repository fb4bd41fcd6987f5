#include "tests/support/sql.h"

#include <absl/strings/str_replace.h>

namespace domino::testing {

std::string withoutStreaming(const std::string& query) {
  return absl::StrReplaceAll(query, {{"STREAMING ALL ", ""}, {"STREAMING INSERT ", ""}, {"STREAMING ", ""}});
}

}  // namespace domino::testing
