#include "cli/shell/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <cwchar>

#include "cli/table.h"

namespace domino::cli {

namespace {

constexpr int kHistoryEntries = 1000;

std::string historyFile() {
  if (const char* chosen = std::getenv("DOMINO_HISTORY")) return chosen;
  const char* home = std::getenv("HOME");
  return home ? std::string(home) + "/.domino_history" : "";
}

bool isInName(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c >= 0x80;
}

}  // namespace

struct LineEditor::State {
  static State& of(EditLine* editor) {
    void* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *static_cast<State*>(state);
  }

  static char* promptOf(EditLine* editor) { return of(editor).prompt.data(); }

  /// Gives 1 for a character, 0 at the end of input, and -1 at an interrupt.
  static int readCharacter(EditLine* editor, wchar_t* character) {
    constexpr auto kIncomplete = static_cast<size_t>(-2);
    constexpr auto kInvalid = static_cast<size_t>(-1);
    for (std::mbstate_t decoder{}; of(editor).signals.awaitInput(STDIN_FILENO);) {
      char byte = 0;
      if (::read(STDIN_FILENO, &byte, 1) != 1) return 0;
      const size_t length = std::mbrtowc(character, &byte, 1, &decoder);
      if (length == kInvalid) decoder = {};
      if (length != kInvalid && length != kIncomplete) return 1;
    }
    errno = EINTR;
    return -1;
  }

  static unsigned char completeWord(EditLine* editor, wint_t /*key*/) {
    const LineInfo& line = *el_line(editor);
    const char* begin = line.cursor;
    while (begin != line.buffer && isInName(begin[-1])) --begin;
    const std::string prefix(begin, line.cursor);
    pollfd input{STDIN_FILENO, POLLIN, 0};
    const bool isPasted = poll(&input, 1, 0) > 0;
    if (prefix.empty() || isPasted) return el_insertstr(editor, "\t") == 0 ? CC_REFRESH : CC_ERROR;

    const std::vector<std::string> words = of(editor).complete(prefix);
    if (words.empty()) return CC_ERROR;
    std::string common(words.front().begin(), std::ranges::mismatch(words.front(), words.back()).in1);
    if (words.size() == 1) common += ' ';
    if (common != prefix && el_insertstr(editor, common.c_str() + prefix.size()) == 0) return CC_REFRESH;
    std::string list = "\n";
    for (const std::string& word : words) list += printable(word) + "  ";
    std::puts(list.c_str());
    return CC_REDISPLAY;
  }

  const Signals& signals;
  Completer complete;
  std::string prompt;
  std::string file = historyFile();
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("domino", stdin, stdout, stderr), el_end};
};

LineEditor::LineEditor(const Signals& signals, Completer complete) {
  // The connection speaks UTF-8, whatever the user's locale is.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  state_ = std::make_unique<State>(State{signals, std::move(complete)});
  if (!state_->entries || !state_->editor) throw std::runtime_error("cannot set up the terminal");
  HistEvent event;
  history(state_->entries.get(), &event, H_SETSIZE, kHistoryEntries);
  history(state_->entries.get(), &event, H_SETUNIQUE, 1);
  history(state_->entries.get(), &event, H_LOAD, state_->file.c_str());

  EditLine* editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, &State::promptOf);
  el_set(editor, EL_GETCFN, &State::readCharacter);
  el_set(editor, EL_HIST, history, state_->entries.get());
  // The narrow form leaks its copies of the strings.
  el_wset(editor, EL_ADDFN, L"complete", L"Complete a name", &State::completeWord);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::read(std::string prompt) {
  state_->prompt = std::move(prompt);
  int size = 0;
  const char* line = el_gets(state_->editor.get(), &size);
  if (!line || state_->signals.interrupted()) return std::nullopt;
  return line;
}

void LineEditor::remember(std::string entry) {
  entry.erase(entry.find_last_not_of(" \t\n") + 1);
  if (entry.empty() || strcasestr(entry.c_str(), "password")) return;
  HistEvent event;
  history(state_->entries.get(), &event, H_ENTER, entry.c_str());
  history(state_->entries.get(), &event, H_SAVE, state_->file.c_str());
}

}  // namespace domino::cli
