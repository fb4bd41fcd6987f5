// Puts a random case's streams in groups.
#pragma once

#include <fmt/format.h>

#include <map>

#include "tests/support/random.h"

namespace domino::testing {

/// A stream that others may read is only ever in group `a`. One that may not read a member is never there.
class Groups {
 public:
  explicit Groups(Random& random) : random_(random) {}

  /// `text` has the stream's query, and the views and functions that it needs.
  std::string clauseFor(const std::string& name, const std::string& text, bool mayBeRead) {
    std::vector<std::string>& choices = choices_[name] = {"none"};
    if (!mayBeRead) choices.insert(choices.end(), 2, "b");
    if (mayReadMember(text)) choices.insert(choices.end(), 5, "a");
    return fmt::format(" WITH (stream_group = {})", random_.among(choices));
  }

  std::string beforeReplacing(const std::string& name, const std::string& text) {
    if (mayReadMember(text)) return "";
    std::erase(choices_.at(name), "a");
    return moveTo(name, "b");
  }

  std::string move() {
    const auto& [name, choices] =
        *std::next(choices_.begin(), random_.between(0, static_cast<int>(choices_.size()) - 1));
    return moveTo(name, random_.among(choices));
  }

 private:
  static bool mayReadMember(const std::string& text) {
    return text.find(" fixed") == std::string::npos && text.find("row_number") == std::string::npos;
  }
  static std::string moveTo(const std::string& name, const std::string& group) {
    return fmt::format("ALTER STREAM {} SET (stream_group = {});\n", name, group);
  }

  Random& random_;
  std::map<std::string, std::vector<std::string>> choices_;
};

}  // namespace domino::testing
