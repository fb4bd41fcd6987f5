#include "kernel/text/collation.h"

#include <gnu/libc-version.h>
#include <langinfo.h>

#include <clocale>
#include <cstring>
#include <cwctype>
#include <string>

#include "kernel/text/icu.h"
#include "kernel/text/utf8.h"

namespace domino::kernel::text {

namespace {

using Provider = Collation::Provider;

struct FreeLocale {
  void operator()(locale_t locale) const { freelocale(locale); }
};
using Locale = std::unique_ptr<std::remove_pointer_t<locale_t>, FreeLocale>;

bool isPlainC(std::string_view locale) {
  return locale.empty() || locale == "C" || locale == "POSIX";
}

bool ordersByCodePoint(std::string_view locale) {
  return isPlainC(locale) || locale == "C.UTF-8" || locale == "C.utf8";
}

/// The server reports no version for a collation that orders by code point.
Locale openLocale(const Collation& collation, const std::string& name) {
  const bool unversioned = collation.version.empty() && ordersByCodePoint(collation.locale);
  if (!unversioned && collation.version != gnu_get_libc_version()) return nullptr;
  Locale locale(newlocale(LC_COLLATE_MASK | LC_CTYPE_MASK, name.c_str(), nullptr));
  if (locale && std::string_view(nl_langinfo_l(CODESET, locale.get())) != "UTF-8") return nullptr;
  return locale;
}

class ByteCollator final : public Collator {
 public:
  int compare(std::string_view a, std::string_view b) const override { return a.compare(b); }
};

class LibcCollator final : public Collator {
 public:
  explicit LibcCollator(Locale locale) : locale_(std::move(locale)) {}

  int compare(std::string_view a, std::string_view b) const override {
    if (a == b) return 0;
    terminated_.assign(a).append(1, '\0').append(b);
    const int order = strcoll_l(terminated_.c_str(), terminated_.c_str() + a.size() + 1, locale_.get());
    return order != 0 ? order : a.compare(b);
  }

 private:
  Locale locale_;
  mutable std::string terminated_;
};

bool isAsciiAlphanumeric(char byte) {
  return asciiLower(byte) != asciiUpper(byte) || (byte >= '0' && byte <= '9');
}

std::string_view mapAscii(Arena& arena, std::string_view text, CaseMapper::Case target) {
  char* out = arena.allocate(text.size());
  switch (target) {
    case CaseMapper::Case::Lower:
      std::transform(text.begin(), text.end(), out, [](char byte) { return asciiLower(byte); });
      break;
    case CaseMapper::Case::Upper:
      std::transform(text.begin(), text.end(), out, [](char byte) { return asciiUpper(byte); });
      break;
    case CaseMapper::Case::Title:
      for (size_t i = 0; i < text.size(); ++i) {
        out[i] = i > 0 && isAsciiAlphanumeric(text[i - 1]) ? asciiLower(text[i]) : asciiUpper(text[i]);
      }
      break;
  }
  return {out, text.size()};
}

class AsciiCaseMapper final : public CaseMapper {
 public:
  std::string_view map(Arena& arena, std::string_view text, Case target) const override {
    return mapAscii(arena, text, target);
  }
};

class LibcCaseMapper final : public CaseMapper {
 public:
  explicit LibcCaseMapper(Locale locale)
      : locale_(std::move(locale)),
        hasPlainI_(towupper_l('i', locale_.get()) == 'I' && towlower_l('I', locale_.get()) == 'i') {}

  std::string_view map(Arena& arena, std::string_view text, Case target) const override {
    if (hasPlainI_ && isAscii(text)) return mapAscii(arena, text, target);
    // No letter's other case takes more than twice its bytes.
    char* const start = arena.allocate(2 * text.size());
    char* out = start;
    bool inWord = false;
    while (!text.empty()) {
      const wint_t code = decode(takeCharacter(text));
      const bool upper = target == Case::Upper || (target == Case::Title && !inWord);
      const wint_t mapped = upper ? towupper_l(code, locale_.get()) : towlower_l(code, locale_.get());
      inWord = target == Case::Title && iswalnum_l(mapped, locale_.get());
      out = encode(mapped, out);
    }
    return {start, static_cast<size_t>(out - start)};
  }

 private:
  Locale locale_;
  bool hasPlainI_;  ///< Turkic locales map it out of ASCII.
};

}  // namespace

bool isDefault(const Collation& collation) {
  return collation.oid == kDefaultCollation;
}

std::unique_ptr<const Collator> Collator::open(const Collation& collation) {
  switch (collation.provider) {
    case Provider::None:
      return nullptr;
    case Provider::C:
    case Provider::Builtin:
      return std::make_unique<ByteCollator>();
    case Provider::Icu:
      return openIcuCollator(collation);
    case Provider::Libc:
      break;
  }
  if (ordersByCodePoint(collation.locale)) return std::make_unique<ByteCollator>();
  Locale locale = openLocale(collation, collation.locale);
  return locale ? std::make_unique<LibcCollator>(std::move(locale)) : nullptr;
}

std::unique_ptr<const CaseMapper> CaseMapper::open(const Collation& collation) {
  switch (collation.provider) {
    case Provider::None:
      return nullptr;
    case Provider::Builtin:
      // The other built-in locales follow the server's own Unicode tables.
      return collation.locale == "C" ? std::make_unique<AsciiCaseMapper>() : nullptr;
    case Provider::Icu:
      return openIcuCaseMapper(collation);
    case Provider::C:
    case Provider::Libc:
      break;
  }
  const std::string& name = collation.ctype.empty() ? collation.locale : collation.ctype;
  if (isPlainC(name)) return std::make_unique<AsciiCaseMapper>();
  Locale locale = openLocale(collation, name);
  return locale ? std::make_unique<LibcCaseMapper>(std::move(locale)) : nullptr;
}

}  // namespace domino::kernel::text
