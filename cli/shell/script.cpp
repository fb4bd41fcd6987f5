#include "cli/shell/script.h"

#include "kernel/text/utf8.h"

namespace domino::cli {

Failure Place::failure(const std::vector<frontend::Diagnostic>& diagnostics) const {
  std::string all;
  for (const frontend::Diagnostic& diagnostic : diagnostics) {
    all += (all.empty() ? "" : "\n") + frontend::render(diagnostic, script->name, script->text, offset);
  }
  return Failure(all);
}

Failure Place::failure(const pg::Error& error) const {
  frontend::Span span{0, size};
  if (error.position > 0) {
    span.begin = kernel::text::prefix(text(), error.position - 1).size();
    span.end = span.begin;
  }
  std::string all =
      script->isTyped && error.position == 0
          ? std::string("error: ") + error.what() + "\n"
          : frontend::render({.message = error.what(), .span = span}, script->name, script->text, offset);
  if (!error.detail.empty()) all += "detail: " + error.detail + "\n";
  if (!error.hint.empty()) all += "hint: " + error.hint + "\n";
  if (!error.context.empty()) all += "context: " + error.context + "\n";
  return Failure(all);
}

Failure Place::failure(const std::string& message, const std::string& hint) const {
  return failure(pg::Error(message, "", "", hint));
}

}  // namespace domino::cli
