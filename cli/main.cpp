// The command line.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <set>

#include "cli/commands.h"
#include "cli/compile.h"
#include "cli/config.h"
#include "runtime/postgres/connection.h"
#include "runtime/system/units.h"

namespace domino::cli {
namespace {

using namespace std::chrono_literals;
using Command = std::function<int()>;

template <typename Target>
CLI::Option* addDb(CLI::App& command, Target& db) {
  return command
      .add_option("--db", db, "A libpq connection string or URI; without it, PGHOST and the like apply")
      ->type_name("CONNINFO");
}

void addSize(CLI::App& command, const std::string& flag, uint64_t& size, uint64_t least,
             const std::string& help) {
  const auto take = [&size, flag, least](const std::string& text) {
    const std::optional<uint64_t> parsed = parseSize(text);
    if (!parsed) throw CLI::ValidationError(flag, "expected a size, such as 512kB, 256MB or 2GB");
    if (*parsed < least) throw CLI::ValidationError(flag, "must be at least " + formatSize(least));
    size = *parsed;
  };
  command.add_option_function<std::string>(flag, take, help)
      ->type_name("SIZE")
      ->default_str(formatSize(size));
}

CLI::Option* addTime(CLI::App& command, const std::string& flag, std::chrono::microseconds& time,
                     std::chrono::microseconds least, const std::string& help) {
  const auto take = [&time, flag, least](const std::string& text) {
    const auto parsed = parseTime(text);
    if (!parsed) throw CLI::ValidationError(flag, "expected a time with its unit, such as 20ms, 5s or 2min");
    if (*parsed < least) throw CLI::ValidationError(flag, "must be at least " + formatTime(least));
    time = *parsed;
  };
  return command.add_option_function<std::string>(flag, take, help)
      ->type_name("TIME")
      ->default_str(formatTime(time));
}

/// Gives the file's values to the flags that the command line left out.
void applyConfig(CLI::App& command, const std::string& path) {
  std::set<std::string> seen;
  for (const Setting& setting : readConfig(path)) {
    CLI::Option* option = command.get_option_no_throw("--" + setting.key);
    if (!option || setting.key == "config" || setting.key == "help") {
      throw UsageError(fmt::format("{}: unknown key \"{}\"; the keys are the flags of domino {}, without --",
                                   setting.place, setting.key, command.get_name()));
    }
    if (!seen.insert(setting.key).second)
      throw UsageError(setting.place + ": " + setting.key + " is set twice");
    if (option->count() > 0) continue;
    try {
      option->add_result(setting.values)->run_callback();
    } catch (const CLI::ParseError& error) {
      throw UsageError(setting.place + ": " + error.what());
    }
  }
}

Command declareCompile(CLI::App& command) {
  const auto options = std::make_shared<CompileOptions>();
  command.add_option("FILE", options->file, "A SQL script, or - for standard input")->required();
  command.add_option("--emit", options->emit, "What to print")
      ->check(CLI::IsMember({"ir", "delta", "llvm", "asm", "dot", "json"}))
      ->capture_default_str();
  command.add_option("--dialect", options->dialect, "Which restrictions apply")
      ->check(CLI::IsMember({"standard", "extended"}))
      ->capture_default_str();
  const auto takeDb = [options](const std::string& db) { options->db = db; };
  command
      .add_option_function<std::string>("--db", takeDb,
                                        "Take the tables from this database, not from the script")
      ->type_name("CONNINFO");
  return [options] { return compile(*options); };
}

Command declareInit(CLI::App& command) {
  const auto options = std::make_shared<InitOptions>();
  addDb(command, options->db);
  command
      .add_option("--service-role", options->serviceRole,
                  "Give the catalog to this role, which domino serve will use")
      ->type_name("ROLE");
  command.add_option("--dialect", options->dialect, "Make this the default for the database's new streams")
      ->check(CLI::IsMember({"standard", "extended"}));
  return [options] { return init(*options); };
}

Command declareSurvey(CLI::App& command) {
  const auto db = std::make_shared<std::string>();
  addDb(command, *db);
  const CLI::Option* views = command.add_flag("--views")->description("List the plain views too");
  return [db, views] { return survey(*db, views->count() > 0); };
}

Command declareUninstall(CLI::App& command) {
  const auto db = std::make_shared<std::string>();
  const auto timeout = std::make_shared<std::chrono::microseconds>(1min);
  addDb(command, *db);
  addTime(command, "--timeout", *timeout, 0s, "How long to keep trying for a table that is in use");
  return [db, timeout] { return uninstall(*db, *timeout); };
}

Command declareServe(CLI::App& command) {
  const auto options = std::make_shared<ServeOptions>();
  service::ServiceOptions& service = options->service;
  addDb(command, service.databases)->allow_extra_args(false);
  const auto takeDirectory = [&service](const std::string& path) { service.dataDirectory = path; };
  command
      .add_option_function<std::string>("--data-dir", takeDirectory,
                                        "Where the TLog and the state are kept (required)")
      ->type_name("DIR");
  command
      .add_option("--workers", service.workers, "Threads that run streams; the default is one for each core")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
  addSize(command, "--memory", service.memory, 1 << 20,
          "Memory for state and buffers; the rest goes to disk");
  addSize(command, "--tick-size", service.tickSize, 1, "A tick ends at the first commit past this size");
  addTime(command, "--tick-interval", service.tickInterval, 0s, "The longest that a tick gathers commits");
  addSize(command, "--tlog-keep-size", service.tlogKeepSize, 1,
          "A stream that is further behind loses its place");
  command
      .add_option("--http", options->http,
                  "Serve metrics, a health check and a page, on loopback unless HOST says otherwise")
      ->type_name("[HOST:]PORT");
  command.add_option("--log-level", options->logLevel, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}))
      ->capture_default_str();
  const CLI::Option* config =
      command.add_option("--config", "A TOML file whose keys are these flags, which override it")
          ->type_name("FILE");
  return [&command, options, config] {
    if (config->count() > 0) applyConfig(command, config->as<std::string>());
    return serve(*options);
  };
}

Command declareSql(CLI::App& command) {
  const auto db = std::make_shared<std::string>();
  addDb(command, *db);
  const auto addInput = [&](const char* flags, const char* type, const std::string& help) {
    return command.add_option(flags, help)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  };
  const CLI::Option* files = addInput("-f,--file", "FILE", "Run a script; - is standard input");
  const CLI::Option* texts = addInput("-c,--command", "SQL", "Run statements; both flags may repeat");
  return [&command, db, files, texts] {
    std::vector<SqlInput> inputs;
    size_t nextFile = 0;
    size_t nextText = 0;
    for (const CLI::Option* option : command.parse_order()) {
      if (option == files) inputs.push_back({SqlInput::Kind::File, files->results().at(nextFile++)});
      if (option == texts) inputs.push_back({SqlInput::Kind::Command, texts->results().at(nextText++)});
    }
    return sql(*db, inputs);
  };
}

std::optional<std::string> valueOf(const CLI::Option* option) {
  return option->count() > 0 ? std::optional(option->results().front()) : std::nullopt;
}

Command declareDev(CLI::App& command) {
  const CLI::Option* file = command.add_option("FILE", "A script to run before the prompt");
  return [file] { return dev(valueOf(file)); };
}

Command declareStatus(CLI::App& command) {
  const auto options = std::make_shared<StatusOptions>();
  addDb(command, options->db);
  command.add_flag("--json", options->json, "Print one JSON object, on one line");
  CLI::Option* watch = command.add_flag("--watch", options->watch, "Show it again and again, until Ctrl-C");
  addTime(command, "--interval", options->interval, 10ms, "The pause of --watch");
  CLI::Option* check =
      command
          .add_flag("--check", options->check,
                    "Print only what is wrong, and exit with 1 if a stream has failed or the service is away")
          ->excludes(watch);
  const auto maxLag = std::make_shared<std::chrono::microseconds>();
  const CLI::Option* limit =
      addTime(command, "--max-lag", *maxLag, 0s, "With --check, a stream that lags longer is wrong too")
          ->default_str("")
          ->needs(check);
  return [options, maxLag, limit] {
    if (limit->count() > 0) options->maxLag = *maxLag;
    return status(*options);
  };
}

Command declareVerify(CLI::App& command) {
  const auto options = std::make_shared<VerifyOptions>();
  const CLI::Option* stream = command.add_option("STREAM", "A name as in SQL; without it, every stream");
  addDb(command, options->db);
  addTime(command, "--timeout", options->timeout, 1ms, "How long to wait for a stream to catch up");
  command.add_option("--rows", options->rows, "How many differing rows of a stream to show")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N")
      ->capture_default_str();
  return [options, stream] {
    options->stream = valueOf(stream);
    return verify(*options);
  };
}

Command declareTlog(CLI::App& command) {
  const CLI::Option* path =
      command.add_option("SEGMENT", "A segment file, or a folder that holds some")->required();
  return [path] { return printTlog(*valueOf(path)); };
}

/// A stray argument may be part of a connection string that lacked its quotes, so only words are repeated.
std::string describeStray(const CLI::App& app) {
  const std::string stray = app.remaining(true).at(0);
  const bool isFlag = stray.starts_with('-');
  if (isFlag) return "unknown option " + stray.substr(0, stray.starts_with("--") ? stray.find('=') : 2);
  if (stray.find_first_of("=:@") != std::string::npos) {
    return "unexpected argument; a connection string follows --db, in quotes";
  }
  return app.get_subcommands().empty() ? "unknown command " + stray : "too many arguments";
}

int run(int argc, char** argv) {
  CLI::App app("Domino keeps the results of SQL queries current in PostgreSQL tables.", "domino");
  app.set_version_flag("--version", "domino " DOMINO_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Command> commands;
  const auto add = [&](const char* name, Command (*declare)(CLI::App&), const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    commands[command] = declare(*command);
  };
  add("dev", declareDev, "Start a private PostgreSQL, the service and a prompt");
  add("survey", declareSurvey, "Show which materialized views of a database can become streams");
  add("init", declareInit, "Check a server, and install or upgrade Domino in a database");
  add("serve", declareServe, "Run the service for one database, or several");
  add("sql", declareSql, "Run a script, or give a prompt, that knows stream statements");
  add("status", declareStatus, "Show the streams");
  add("verify", declareVerify, "Compare streams with PostgreSQL's own answer");
  add("compile", declareCompile, "Check the streams of a script, and print their plans");
  add("tlog", declareTlog, "Print the changes in the TLog");
  add("uninstall", declareUninstall, "Remove Domino from a database, and keep the stream tables");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ExtrasError&) {
    throw UsageError(describeStray(app));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (!app.get_subcommands().empty()) return commands.at(app.get_subcommands().front())();
  fmt::print(stderr, "{}", app.help());
  return kWrongUsage;
}

int fail(int status, const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", message.c_str());
  return status;
}

}  // namespace
}  // namespace domino::cli

int main(int argc, char** argv) {
  using namespace domino::cli;
  try {
    const int status = run(argc, argv);
    return std::fflush(stdout) == 0 ? status : fail(kFailure, "cannot write the output");
  } catch (const UsageError& error) {
    return fail(kWrongUsage, std::string(error.what()) + "\nSee domino --help, and domino COMMAND --help.");
  } catch (const domino::pg::Error& error) {
    return fail(kFailure, error.full());
  } catch (const std::exception& error) {
    return fail(kFailure, error.what());
  }
}
