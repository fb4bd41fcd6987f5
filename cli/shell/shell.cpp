#include "cli/shell/shell.h"

#include <fmt/core.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "cli/io.h"
#include "cli/shell/line_editor.h"
#include "cli/table.h"

namespace domino::cli {

namespace {

using frontend::ScriptItem;

constexpr size_t kReadSize = 64 << 10;
constexpr size_t kMostCompletions = 200;

/// Whether the statement was left open for the backslash command after it to run or to discard.
bool isLeftTo(const ScriptItem& next, const ScriptItem& statement, std::string_view script) {
  if (next.kind != ScriptItem::Kind::Backslash) return false;
  const size_t end = statement.offset + statement.text.size();
  const std::string_view command = std::string_view(next.text).substr(0, next.text.find_first_of(" \t"));
  return script.substr(end, next.offset - end).find(';') == std::string_view::npos &&
         (command == "\\g" || command == "\\watch" || command == "\\r" || command == "\\q");
}

/// Spares a long statement, or the data of a COPY, from being scanned again at each of its lines.
bool mayComplete(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
  return line.ends_with(';') || line == "\\.";
}

}  // namespace

bool Shell::runText(std::string name, std::string text) {
  return report(std::make_shared<Script>(Script{std::move(name), std::move(text)}));
}

bool Shell::runFile(const std::string& path) {
  return path == "-" ? runStandardInput() : runText(path, readScript(path));
}

bool Shell::runStandardInput() {
  const auto script = std::make_shared<Script>(Script{"<stdin>"});
  std::string& text = script->text;
  size_t begin = 0;
  std::string unread;
  for (std::string chunk(kReadSize, '\0'); !hasQuit_;) {
    if (!signals_.awaitInput(STDIN_FILENO)) return false;
    const ssize_t size = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (size < 0) throw std::system_error(errno, std::generic_category(), "cannot read standard input");
    if (size == 0) {
      text += unread;
      return report(script, begin);
    }
    unread.append(chunk, 0, size);
    size_t taken = 0;
    for (size_t end = 0; !hasQuit_ && (end = unread.find('\n', taken)) != std::string::npos;
         taken = end + 1) {
      const std::string_view line = std::string_view(unread).substr(taken, end + 1 - taken);
      text += line;
      const std::string_view open = std::string_view(text).substr(begin);
      if ((open.size() > kReadSize && !mayComplete(line)) || !frontend::isComplete(open)) continue;
      if (!report(script, std::exchange(begin, text.size()))) return false;
    }
    unread.erase(0, taken);
  }
  return true;
}

bool Shell::interact() {
  if (!isatty(STDIN_FILENO)) return runStandardInput();
  prompt();
  return !signals_.mustEnd();
}

bool Shell::report(const std::shared_ptr<const Script>& script, size_t begin) {
  try {
    run(script, begin);
    return true;
  } catch (const Failure& failure) {
    std::fputs(failure.what(), stderr);
    return false;
  }
}

void Shell::run(const std::shared_ptr<const Script>& script, size_t begin) {
  const std::string_view text = std::string_view(script->text).substr(begin);
  if (const auto stray = frontend::findStrayBytes(text))
    throw Place{script, begin, text.size()}.failure({*stray});
  const std::vector<ScriptItem> items = frontend::splitScript(text);
  for (size_t i = 0; i < items.size() && !hasQuit_; ++i) {
    const Place place{script, begin + items[i].offset, items[i].text.size()};
    if (signals_.interrupted()) throw place.failure("interrupted before this statement");
    try {
      if (items[i].kind == ScriptItem::Kind::Backslash) {
        runBackslash(place);
        continue;
      }
      last_ = {items[i], place};
      if (i + 1 == items.size() || !isLeftTo(items[i + 1], items[i], text)) runLast();
    } catch (const pg::Error& error) {
      throw place.failure(error.what(), error.hint);
    }
  }
}

void Shell::runLast() {
  const auto start = std::chrono::steady_clock::now();
  session_.execute(last_->item, last_->place);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (timing_) output(fmt::format("Time: {:.3f} ms\n", time.count()));
}

void Shell::prompt() {
  LineEditor editor(signals_, [this](const std::string& prefix) { return completions(prefix); });
  output("Type \\? for help, and \\q to quit.\n\n");
  for (std::string typed; !hasQuit_ && !signals_.mustEnd();) {
    signals_.clear();
    const std::optional<std::string> line =
        editor.read(fmt::format("{}{}{}> ", printable(session_.database()), typed.empty() ? '=' : '-',
                                session_.connection().inTransaction() ? "*" : ""));
    if (!line) {
      output("\n");
      if (!signals_.interrupted()) return;
      typed.clear();
      continue;
    }
    if (typed.empty() && (*line == "quit\n" || *line == "exit\n")) return;
    typed += typed.empty() && *line == "help\n" ? "\\?\n" : *line;
    if (!frontend::isComplete(typed)) continue;
    editor.remember(typed);
    report(std::make_shared<Script>(Script{"<prompt>", std::exchange(typed, ""), true}));
    if (session_.connection().isOpen() || signals_.mustEnd()) continue;
    session_.reconnect();
    output("The connection was lost. This is a new one.\n");
  }
}

std::vector<std::string> Shell::completions(const std::string& prefix) {
  std::vector<std::string> words;
  try {
    const pg::Result found = session_.connection().query(R"(
        WITH mine AS (SELECT oid, relname FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
                      AND relnamespace <> 'pg_catalog'::regnamespace AND pg_catalog.pg_table_is_visible(oid)),
        keywords AS (SELECT word FROM pg_catalog.pg_get_keywords() UNION VALUES ('stream'), ('streaming'), ('distributed'))
        SELECT word FROM (
          SELECT quote_ident(relname) FROM mine
          UNION SELECT quote_ident(attname) FROM mine JOIN pg_catalog.pg_attribute ON attrelid = oid
                WHERE attnum > 0 AND NOT attisdropped
          UNION SELECT word FROM keywords UNION SELECT upper(word) FROM keywords) all_words (word)
        WHERE starts_with(word, $1) ORDER BY word COLLATE "C" LIMIT $2)",
                                                         {prefix, kMostCompletions});
    for (int i = 0; i < found.rows(); ++i) words.push_back(found.text(i, 0));
  } catch (const pg::Error&) {
    // The transaction has failed or the connection is lost, as the next statement will say.
  }
  return words;
}

}  // namespace domino::cli
