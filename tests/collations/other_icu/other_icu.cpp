// Preloaded into the service, this stands for an upgrade of its ICU: each collation has another version, and
// another order.

#include <unicode/ucol.h>

#include <algorithm>
#include <string_view>

void ucol_getVersion(const UCollator* /*coll*/, UVersionInfo info) {
  std::fill_n(info, U_MAX_VERSION_LENGTH, 1);
}

UCollationResult ucol_strcollUTF8(const UCollator* /*coll*/, const char* source, int32_t sourceLength,
                                  const char* target, int32_t targetLength, UErrorCode* /*status*/) {
  const int order = std::string_view(source, sourceLength).compare(std::string_view(target, targetLength));
  if (order == 0) return UCOL_EQUAL;
  return order < 0 ? UCOL_GREATER : UCOL_LESS;
}
