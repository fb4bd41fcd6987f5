#include "kernel/text/like.h"

#include <algorithm>

#include "kernel/text/utf8.h"

namespace domino::kernel::text {

namespace {

using Text = std::string_view;

enum class Match { Yes, No, DanglingEscape };

/// Moves both past what they have in common, up to the next `%` or the end of either.
Match matchSegment(Text& text, Text& pattern) {
  while (!text.empty() && !pattern.empty() && pattern.front() != '%') {
    if (pattern.front() == '_') {
      takeCharacter(text);
    } else {
      if (pattern.front() == '\\') pattern.remove_prefix(1);
      if (pattern.empty()) return Match::DanglingEscape;
      if (pattern.front() != text.front()) return Match::No;
      text.remove_prefix(1);
    }
    pattern.remove_prefix(1);
  }
  return pattern.empty() && !text.empty() ? Match::No : Match::Yes;
}

/// Matches a segment at the first place where it can. The `%` after it makes any later place no better.
Match findSegment(Text& text, Text& pattern) {
  if (pattern == "\\") return Match::DanglingEscape;
  const char first = pattern[pattern.front() == '\\' ? 1 : 0];
  for (size_t at = text.find(first); at != Text::npos; at = text.find(first, at + 1)) {
    Text restOfText = text.substr(at);
    Text restOfPattern = pattern;
    const Match match = matchSegment(restOfText, restOfPattern);
    if (match == Match::No) continue;
    text = restOfText;
    pattern = restOfPattern;
    return match;
  }
  return Match::No;
}

Match matchPattern(Text text, Text pattern) {
  Match match = matchSegment(text, pattern);
  while (match == Match::Yes && !text.empty()) {
    for (; pattern.starts_with('%') || pattern.starts_with('_'); pattern.remove_prefix(1)) {
      if (pattern.front() == '_' && takeCharacter(text).empty()) return Match::No;
    }
    if (pattern.empty()) return Match::Yes;
    match = findSegment(text, pattern);
  }
  return match == Match::Yes && pattern.find_first_not_of('%') != Text::npos ? Match::No : match;
}

}  // namespace

bool endsInEscape(Text pattern) {
  const size_t backslashes = pattern.size() - (pattern.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

Status like(Context& context, Text text, Text pattern, bool& result) {
  const Match match = matchPattern(text, pattern);
  if (match == Match::DanglingEscape) {
    return context.fail("22025", "LIKE pattern must not end with escape character");
  }
  result = match == Match::Yes;
  return Status::Ok;
}

Status likeEscape(Context& context, Text pattern, Text escape, Text& result) {
  if (countCharacters(escape) > 1) return context.fail("22025", "invalid escape string");
  result = pattern;
  if (escape == "\\") return Status::Ok;
  char* const start = context.arena.allocate(2 * pattern.size());
  char* out = start;
  for (bool escaped = false; !pattern.empty();) {
    const Text character = takeCharacter(pattern);
    const bool isEscape = !escaped && character == escape;
    if (isEscape || (!escaped && character == "\\")) *out++ = '\\';
    if (!isEscape) out = std::copy(character.begin(), character.end(), out);
    escaped = isEscape;
  }
  result = {start, static_cast<size_t>(out - start)};
  return Status::Ok;
}

}  // namespace domino::kernel::text
