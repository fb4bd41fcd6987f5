// The backslash commands.
#include <fmt/chrono.h>
#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "cli/io.h"
#include "cli/overview.h"
#include "cli/shell/shell.h"
#include "cli/table.h"
#include "runtime/system/units.h"

namespace domino::cli {

namespace {

constexpr int kDeepestInclude = 32;

constexpr std::string_view kHelp = R"(Statements end with a semicolon. Beside PostgreSQL's there are:
  CREATE STREAM name AS (SELECT ... FROM STREAMING [ALL | INSERT | UPDATE | DELETE] table ...)
  ALTER STREAM name {PAUSE | RESUME | RENAME TO name | SET (option = value)}
  REFRESH STREAM name [DISCARD HISTORY]
  EXPLAIN STREAM name
  DROP STREAM [IF EXISTS] name [KEEP TABLE] [CASCADE]
  CALL domino.sync()       wait until the streams reflect all that has committed

  \streams                 list the streams
  \d, \dt                  list the tables, streams and views
  \d NAME                  describe one of them
  \watch [SECONDS] [c=N]   run the last statement again and again, until Ctrl-C or N times
  \g, \r                   run the last statement; forget it
  \i FILE, \ir FILE        run a script; one that lies beside this script
  \x [on|off]              print a line for each value
  \timing [on|off]         print how long each statement takes
  \echo TEXT               print the text
  \?, \q                   show this help; quit

Ctrl-C cancels a statement, and Tab completes a name.
)";

constexpr const char* kListRelations = R"(
    SELECT nspname AS schema, relname AS name,
      CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgname = 'domino_guard') THEN 'stream'
           WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END AS type,
      pg_catalog.pg_get_userbyid(relowner) AS owner
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND nspname <> 'pg_catalog' AND pg_catalog.pg_table_is_visible(c.oid)
    ORDER BY 1, 2)";

std::string unquoted(const std::string& text) {
  const bool isQuoted = text.size() >= 2 && text.front() == '\'' && text.back() == '\'';
  return isQuoted ? text.substr(1, text.size() - 2) : text;
}

void toggle(bool& setting, const char* title, const Place& place, const std::string& argument) {
  if (!argument.empty() && argument != "on" && argument != "off") throw place.failure("expected on or off");
  setting = argument.empty() ? !setting : argument == "on";
  output(fmt::format("{} is {}.\n", title, setting ? "on" : "off"));
}

/// What scripts for psql begin with, and what holds here anyway: we stop at an error, and run no program.
bool isRedundant(const std::string& command, const std::string& argument) {
  return command == "restrict" || command == "unrestrict" ||
         (command == "set" && argument.starts_with("ON_ERROR_STOP") && !argument.ends_with("off") &&
          !argument.ends_with('0'));
}

}  // namespace

void Shell::runBackslash(const Place& place) {
  std::string command;
  std::string argument;
  std::istringstream words{std::string(place.text().substr(1, place.text().find_last_not_of("; \t\r")))};
  std::getline(words >> command >> std::ws, argument);

  if (command == "q" || command == "quit") {
    hasQuit_ = true;
  } else if (command == "?" || command == "h") {
    output(kHelp);
  } else if (command == "streams") {
    output(describeStreams(session_.connection()) + "\n");
  } else if (command == "d" || command == "dt" || command == "d+") {
    argument.empty() ? session_.print(session_.connection().query(kListRelations)) : describe(argument);
  } else if (command == "g" || command == "watch") {
    if (!last_) throw place.failure("there is no statement to run");
    if (command == "g" && !argument.empty()) throw place.failure("\\g takes no argument");
    command == "g" ? runLast() : watch(place, argument);
  } else if (command == "r") {
    last_.reset();
  } else if (command == "i") {
    include(place, unquoted(argument));
  } else if (command == "ir") {
    include(place, std::filesystem::path(place.script->name).replace_filename(unquoted(argument)));
  } else if (command == "x") {
    toggle(session_.expanded, "Expanded display", place, argument);
  } else if (command == "timing") {
    toggle(timing_, "Timing", place, argument);
  } else if (command == "echo") {
    output(unquoted(argument) + "\n");
  } else if (!isRedundant(command, argument)) {
    throw place.failure("unknown command \\" + command, "\\? lists the commands.");
  }
}

void Shell::include(const Place& place, const std::string& path) {
  if (includeDepth_ == kDeepestInclude) {
    throw place.failure(fmt::format("scripts are nested more than {} deep", kDeepestInclude));
  }
  const auto script = std::make_shared<Script>(Script{path});
  try {
    script->text = readScript(path);
  } catch (const std::system_error& error) {
    throw place.failure(error.what());
  }
  ++includeDepth_;
  const std::unique_ptr<int, void (*)(int*)> leave(&includeDepth_, [](int* depth) { --*depth; });
  run(script, 0);
}

void Shell::watch(const Place& place, const std::string& arguments) {
  std::optional<std::chrono::microseconds> interval = std::chrono::seconds(2);
  uint64_t times = UINT64_MAX;
  std::istringstream words(arguments);
  for (std::string word; words >> word;) {
    const std::string value = word.substr(word.find('=') + 1);
    const char* end = value.data() + value.size();
    bool isValid = false;
    if (word.starts_with("c=") || word.starts_with("count=")) {
      isValid = std::from_chars(value.data(), end, times).ptr == end && times > 0;
    } else if (word == value || word.starts_with("i=") || word.starts_with("interval=")) {
      isValid = (interval = parseTime(value + "s")) || (interval = parseTime(value));
    }
    if (!isValid) throw place.failure("\\watch cannot take " + word, "Write \\watch [SECONDS] [c=TIMES].");
  }
  do {
    output(fmt::format("{:%F %T} (every {})\n\n", fmt::localtime(std::time(nullptr)), formatTime(*interval)));
    runLast();
  } while (--times > 0 && signals_.sleep(*interval));
}

void Shell::describe(const std::string& table) {
  pg::Connection& connection = session_.connection();
  const pg::Result columns = connection.query(R"(
      SELECT attname AS column, pg_catalog.format_type(atttypid, atttypmod) AS type,
        CASE WHEN attnotnull THEN 'not null' END AS nullable, pg_catalog.pg_get_expr(adbin, adrelid) AS default
      FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
      WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum)",
                                              {table});
  const pg::Result indexes = connection.query(
      "SELECT pg_catalog.pg_get_indexdef(indexrelid)"
      " FROM pg_catalog.pg_index WHERE indrelid = $1::regclass ORDER BY 1",
      {table});
  std::string text = Table::of(columns).aligned();
  for (int i = 0; i < indexes.rows(); ++i) text += printable(indexes.view(i, 0)) + "\n";
  output(text + "\n");
}

}  // namespace domino::cli
