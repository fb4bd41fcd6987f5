#include "frontend/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/parse/spelling.h"
#include "kernel/text/utf8.h"

namespace domino::frontend {
namespace {

namespace text = kernel::text;

/// A longer line is shown only around the fault.
constexpr int64_t kShownCharacters = 110;
constexpr int64_t kCharactersBeforeFault = 50;

/// Terminal cells: none for a combining mark, and two for East Asian letters and emoji.
size_t cellsOf(char32_t code) {
  const auto in = [&](char32_t low, char32_t high) { return code >= low && code <= high; };
  if (in(0x300, 0x36F) || in(0x200B, 0x200F) || in(0xFE00, 0xFE0F) || code == 0xFEFF) return 0;
  const bool wide = in(0x1100, 0x115F) || in(0x2E80, 0xA4CF) || in(0xAC00, 0xD7A3) || in(0xF900, 0xFAFF) ||
                    in(0xFE30, 0xFE6F) || in(0xFF00, 0xFF60) || in(0x1F300, 0x1FAFF) || in(0x20000, 0x3FFFD);
  return wide ? 2 : 1;
}

/// A part of a line, safe to print: a control character or a stray byte takes one cell.
struct Shown {
  explicit Shown(std::string_view part) {
    while (!part.empty()) {
      const size_t length = validCharacterLength(part);
      const char32_t code = length == 0 ? 0 : text::decode(part.substr(0, length));
      if (code < ' ' || (code >= 0x7F && code < 0xA0)) {
        characters += code == '\t' ? ' ' : '?';
      } else {
        characters += part.substr(0, length);
      }
      cells += cellsOf(code);
      part.remove_prefix(std::max<size_t>(length, 1));
    }
  }

  std::string characters;
  size_t cells = 0;
};

}  // namespace

std::string render(const Diagnostic& diagnostic, std::string_view file, std::string_view source,
                   size_t offset) {
  const size_t begin = std::min(diagnostic.span.begin + offset, source.size());
  size_t lineBegin = source.substr(0, begin).rfind('\n') + 1;
  if (lineBegin == 0 && source.substr(0, begin).starts_with(kByteOrderMark))
    lineBegin = kByteOrderMark.size();
  const size_t lineEnd = std::min(source.find_first_of("\r\n", begin), source.size());
  const size_t end = std::clamp(diagnostic.span.end + offset, begin, lineEnd);
  const auto line = std::to_string(1 + std::ranges::count(source.substr(0, begin), '\n'));

  const std::string_view left = source.substr(lineBegin, begin - lineBegin);
  const std::string_view right = source.substr(begin, lineEnd - begin);
  const int64_t column = text::countCharacters(left);
  const bool fits = column + text::countCharacters(right) <= kShownCharacters;
  const int64_t skipped = fits ? 0 : std::max<int64_t>(0, column - kCharactersBeforeFault);
  const std::string_view kept = text::prefix(right, kShownCharacters - (column - skipped));
  const Shown before((skipped > 0 ? "..." : "") + std::string(text::skip(left, skipped)));
  const Shown fault(kept.substr(0, end - begin));

  std::string out = diagnostic.rule.empty() ? "error" : fmt::format("error[{}]", diagnostic.rule);
  const std::string margin(line.size(), ' ');
  out += fmt::format(": {}\n {}--> {}:{}:{}\n", diagnostic.message, margin, file, line, column + 1);
  out += fmt::format(" {} | {}{}{}\n", line, before.characters, Shown(kept).characters,
                     kept.size() < right.size() ? "..." : "");
  out += fmt::format(" {} | {}{}\n", margin, std::string(before.cells, ' '),
                     std::string(std::max<size_t>(fault.cells, 1), '^'));
  if (!diagnostic.hint.empty()) out += fmt::format("hint: {}\n", diagnostic.hint);
  return out;
}

}  // namespace domino::frontend
