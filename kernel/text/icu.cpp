#include "kernel/text/icu.h"

#define U_SHOW_CPLUSPLUS_API 0
#include <unicode/ucol.h>
#include <unicode/ustring.h>

#include <string>

namespace domino::kernel::text {

namespace {

struct CloseCollator {
  void operator()(UCollator* collator) const { ucol_close(collator); }
};
using IcuHandle = std::unique_ptr<UCollator, CloseCollator>;

int32_t lengthOf(const auto& text) {
  return static_cast<int32_t>(text.size());
}

void toUtf16(std::string_view text, std::u16string& wide) {
  wide.resize(text.size());
  int32_t length = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(wide.data(), lengthOf(wide), &length, text.data(), lengthOf(text), &status);
  wide.resize(U_SUCCESS(status) ? length : 0);
}

/// The server's version is that of the locale's collator, without the rules.
IcuHandle openLocale(const Collation& collation) {
  UErrorCode status = U_ZERO_ERROR;
  IcuHandle handle(ucol_open(collation.locale.c_str(), &status));
  if (U_FAILURE(status)) return nullptr;
  UVersionInfo version;
  char printed[U_MAX_VERSION_STRING_LENGTH];
  ucol_getVersion(handle.get(), version);
  u_versionToString(version, printed);
  return collation.version == printed ? std::move(handle) : nullptr;
}

IcuHandle withRules(const UCollator* base, std::string_view rules) {
  int32_t length = 0;
  const UChar* baseRules = ucol_getRules(base, &length);
  std::u16string all;
  toUtf16(rules, all);
  all.insert(0, baseRules, length);
  UErrorCode status = U_ZERO_ERROR;
  IcuHandle handle(
      ucol_openRules(all.data(), lengthOf(all), UCOL_DEFAULT, UCOL_DEFAULT_STRENGTH, nullptr, &status));
  return U_SUCCESS(status) ? std::move(handle) : nullptr;
}

class IcuCollator final : public Collator {
 public:
  IcuCollator(IcuHandle handle, bool deterministic)
      : handle_(std::move(handle)), deterministic_(deterministic) {}

  int compare(std::string_view a, std::string_view b) const override {
    if (a == b) return 0;
    UErrorCode status = U_ZERO_ERROR;
    const int order = ucol_strcollUTF8(handle_.get(), a.data(), lengthOf(a), b.data(), lengthOf(b), &status);
    return order == 0 && deterministic_ ? a.compare(b) : order;
  }

  std::string_view key(Arena& arena, std::string_view text) const override {
    if (deterministic_) return text;
    toUtf16(text, wide_);
    // A key that does not fit tells its size.
    for (int32_t capacity = 2 * lengthOf(wide_) + 16;;) {
      char* key = arena.allocate(capacity);
      const int32_t size = ucol_getSortKey(handle_.get(), wide_.data(), lengthOf(wide_),
                                           reinterpret_cast<uint8_t*>(key), capacity);
      if (size <= capacity) return {key, static_cast<size_t>(size)};
      capacity = size;
    }
  }

 private:
  IcuHandle handle_;
  bool deterministic_;
  mutable std::u16string wide_;
};

class IcuCaseMapper final : public CaseMapper {
 public:
  explicit IcuCaseMapper(std::string locale) : locale_(std::move(locale)) {}

  std::string_view map(Arena& arena, std::string_view text, Case target) const override {
    toUtf16(text, source_);
    mapped_.resize(source_.size());
    int32_t length = convert(target);
    if (length > lengthOf(mapped_)) {
      mapped_.resize(length);
      length = convert(target);
    }
    // A UTF-16 unit takes at most three bytes.
    const size_t capacity = size_t{3} * length;
    char* out = arena.allocate(capacity);
    int32_t size = 0;
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8(out, static_cast<int32_t>(std::min<size_t>(capacity, INT32_MAX)), &size, mapped_.data(),
                length, &status);
    return {out, static_cast<size_t>(size)};
  }

 private:
  /// Returns the length that the result needs.
  int32_t convert(Case target) const {
    UErrorCode status = U_ZERO_ERROR;
    if (target == Case::Title) {
      return u_strToTitle(mapped_.data(), lengthOf(mapped_), source_.data(), lengthOf(source_), nullptr,
                          locale_.c_str(), &status);
    }
    const auto function = target == Case::Lower ? u_strToLower : u_strToUpper;
    return function(mapped_.data(), lengthOf(mapped_), source_.data(), lengthOf(source_), locale_.c_str(),
                    &status);
  }

  std::string locale_;
  mutable std::u16string source_;
  mutable std::u16string mapped_;
};

}  // namespace

std::unique_ptr<const Collator> openIcuCollator(const Collation& collation) {
  IcuHandle handle = openLocale(collation);
  if (handle && !collation.rules.empty()) handle = withRules(handle.get(), collation.rules);
  return handle ? std::make_unique<IcuCollator>(std::move(handle), collation.deterministic) : nullptr;
}

std::unique_ptr<const CaseMapper> openIcuCaseMapper(const Collation& collation) {
  return openLocale(collation) ? std::make_unique<IcuCaseMapper>(collation.locale) : nullptr;
}

}  // namespace domino::kernel::text
