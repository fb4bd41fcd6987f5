#include "cli/compile.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/io.h"
#include "codegen/compiler.h"
#include "frontend/script.h"
#include "frontend/set_statement.h"
#include "frontend/snapshot/declarations.h"
#include "ir/lower.h"
#include "ir/print.h"
#include "ir/sharing/sharing.h"
#include "runtime/postgres/live_catalog.h"

namespace domino::cli {
namespace {

using frontend::Dialect;

/// Follows one script, statement by statement.
class Compilation {
 public:
  explicit Compilation(const CompileOptions& options) : options_(options) {
    setDialect("");
    if (options.db) {
      connection_.emplace(*options.db, pg::ConnectOptions{.applicationName = "domino compile"});
      transaction_.emplace(*connection_, "BEGIN READ ONLY");
      binding_.settings = pg::readSettings(*connection_);
      catalog_ = std::make_unique<pg::LiveCatalog>(*connection_);
    } else {
      auto snapshot = std::make_unique<frontend::SnapshotCatalog>();
      declarations_.emplace(*snapshot);
      snapshot_ = snapshot.get();
      catalog_ = std::move(snapshot);
    }
  }

  /// Throws frontend::Refusal.
  void take(const frontend::ScriptItem& item) {
    if (item.kind == frontend::ScriptItem::Kind::Sql) {
      if (const auto dialect = frontend::settingOf(item.text, "domino.dialect")) setDialect(*dialect);
      if (const auto schemas = frontend::searchPathOf(item.text)) setSearchPath(*schemas);
      if (declarations_) declarations_->apply(item.text);
    } else if (item.kind == frontend::ScriptItem::Kind::Stream) {
      const frontend::StreamStatement statement = frontend::parseStreamStatement(item.text);
      if (const auto* create = std::get_if<frontend::CreateStream>(&statement)) compile(*create);
    }
  }

  size_t streams() const { return streams_; }

  /// Prints each member's plan once more, if it shares any of it.
  void printGroups() const {
    for (const auto& [group, members] : groups_) {
      std::vector<const delta::Plan*> plans;
      std::vector<std::string> names;
      for (const delta::Plan& plan : members) {
        plans.push_back(&plan);
        names.push_back(plan.name);
      }
      const std::vector<delta::SharedPart> parts = delta::findSharedParts(plans);
      for (size_t i = 0; i < plans.size(); ++i) {
        auto notes = delta::describeSharing(parts, i, names);
        if (notes.empty()) continue;
        output(fmt::format("\nin group {}:\n{}", group,
                           ir::print(*plans[i], [&](delta::OperatorId id) { return notes[id]; })));
      }
    }
  }

 private:
  void setDialect(const std::string& setting) {
    const std::string& name = setting.empty() ? options_.dialect : setting;
    if (name != "standard" && name != "extended") {
      throw frontend::Refusal(frontend::Diagnostic{"",
                                                   fmt::format("there is no dialect \"{}\"", name),
                                                   {},
                                                   "The dialects are standard and extended."});
    }
    binding_.dialect = name == "extended" ? Dialect::Extended : Dialect::Standard;
  }

  void setSearchPath(const std::vector<std::string>& schemas) {
    if (snapshot_ != nullptr) return snapshot_->setSearchPath(schemas);
    std::vector<std::string> quoted;
    for (const std::string& schema : schemas) quoted.push_back(pg::quoteIdentifier(schema));
    connection_->execute(fmt::format(
        "SET search_path = {}", schemas.empty() ? "DEFAULT" : fmt::format("{}", fmt::join(quoted, ", "))));
    catalog_ = std::make_unique<pg::LiveCatalog>(*connection_);
  }

  void compile(const frontend::CreateStream& statement) {
    const frontend::BoundStream bound = frontend::bind(statement, *catalog_, binding_);
    if (declarations_) declarations_->addStream(statement, bound);
    try {
      const ir::Query query = ir::optimize(bound.query);
      const delta::Plan plan = ir::lower(query);
      for (const std::string& notice : bound.notices) fmt::print(stderr, "NOTICE:  {}\n", notice);
      output((streams_++ == 0 || options_.emit == "json" ? "" : "\n") + print(query, plan));
      if (options_.emit == "delta") noteGroup(statement, plan);
    } catch (const ir::Unsupported& unsupported) {
      throw frontend::Refusal(
          frontend::Diagnostic{"", unsupported.what(), statement.name.span, unsupported.hint});
    }
  }

  void noteGroup(const frontend::CreateStream& statement, const delta::Plan& plan) {
    std::map<std::string, std::string> options;
    for (const frontend::Option& option : statement.options) options[option.name] = option.value.value_or("");
    const std::string& group = options["stream_group"];
    if (!group.empty() && group != "none" && options["on_error"] != "skip") groups_[group].push_back(plan);
  }

  std::string print(const ir::Query& query, const delta::Plan& plan) const {
    if (options_.emit == "ir") return ir::print(query);
    if (options_.emit == "llvm") return codegen::Compiler().printLlvm(plan);
    if (options_.emit == "asm") return codegen::Compiler().printAssembly(plan);
    if (options_.emit == "dot") return ir::printDot(plan);
    if (options_.emit == "json") return ir::toJson(plan) + "\n";
    return ir::print(plan);
  }

  const CompileOptions& options_;
  frontend::BindOptions binding_;
  std::optional<pg::Connection> connection_;
  std::optional<pg::Transaction> transaction_;
  std::unique_ptr<ir::Catalog> catalog_;
  frontend::SnapshotCatalog* snapshot_ = nullptr;  ///< `catalog_`, if there is no server.
  std::optional<frontend::Declarations> declarations_;
  size_t streams_ = 0;
  std::map<std::string, std::vector<delta::Plan>> groups_;
};

}  // namespace

int compile(const CompileOptions& options) {
  const std::string script = readScript(options.file);
  const std::string name = options.file == "-" ? "<stdin>" : options.file;
  if (const auto stray = frontend::findStrayBytes(script)) {
    fmt::print(stderr, "{}", frontend::render(*stray, name, script));
    return kFailure;
  }
  Compilation compilation(options);
  int status = kSuccess;
  for (frontend::ScriptItem& item : frontend::splitScript(script)) {
    try {
      if (auto wrapped = frontend::wrappedStatement(item)) item = std::move(*wrapped);
      compilation.take(item);
    } catch (const frontend::Refusal& refusal) {
      for (const frontend::Diagnostic& diagnostic : refusal.diagnostics) {
        fmt::print(stderr, "{}", frontend::render(diagnostic, name, script, item.offset));
      }
      status = kFailure;
    }
  }
  compilation.printGroups();
  if (status == kSuccess && compilation.streams() == 0)
    fmt::print(stderr, "{} has no CREATE STREAM.\n", name);
  return status;
}

}  // namespace domino::cli
