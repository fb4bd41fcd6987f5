// Writes docs/functions.md from the function table.
#include <fmt/format.h>

#include <map>
#include <set>

#include "frontend/snapshot/snapshot_catalog.h"
#include "ir/function_table.h"
#include "tests/golden/golden.h"

namespace domino::testing {
namespace {

constexpr const char* kIntroduction = R"(# Compiled functions

`scripts/update-goldens` generates this page from the function table.

A stream may use any immutable function, operator or cast. Those below run as compiled code, and
[the server computes the others](sql.md#expressions). A † marks one that is compiled only where Domino is sure to agree
with the server, which depends on the collation, the settings or the constant arguments.
)";

class FunctionPage {
 public:
  FunctionPage() {
    for (const char* symbol :
         {"=",  "<>", "<",   "<=", ">",   ">=", "+",  "-",   "*",  "/",  "%",   "^",   "&",
          "|",  "#",  "~",   "<<", ">>",  "@",  "|/", "||/", "||", "~~", "!~~", "~~*", "!~~*",
          "^@", "->", "->>", "#>", "#>>", "@>", "<@", "&&",  "?",  "?|", "?&"}) {
      for (const ir::OperatorInfo* info : catalog_.operators("", symbol)) {
        const ir::FunctionInfo& function = catalog_.function(info->function);
        symbols_[{function.name, function.arguments}] = symbol;
      }
    }
    for (const ir::Function& line : ir::functionTable()) add(line);
    for (const ir::AggregateFunction& line : ir::aggregateTable()) {
      // percentile_cont is made of two lines, and the binder converts the arguments of those that make JSON.
      const bool isPart = line.name == "percentile_below" || line.name == "percentile_above";
      sections_["Aggregates"][isPart ? "percentile_cont" : std::string(line.name)].insert(
          describe(isPart || line.name.starts_with("json") ? std::vector<ir::Oid>{} : line.signature));
    }
  }

  std::string text() const {
    std::string page = kIntroduction;
    for (const auto& [section, names] : sections_) {
      page += fmt::format("\n## {}\n\n| Name | Arguments |\n| --- | --- |\n", section);
      for (const auto& [name, signatures] : names) {
        std::string escaped;
        for (const char c : name) escaped += c == '|' ? "\\|" : std::string(1, c);
        page += fmt::format("| `{}` | {} |\n", escaped, fmt::join(signatures, "; "));
      }
    }
    return page;
  }

 private:
  std::string describe(const std::vector<ir::Oid>& signature) {
    std::vector<std::string> names;
    for (const ir::Oid type : signature) {
      const std::string& name = catalog_.typeInfo(type).name;
      names.push_back(name.starts_with('_') ? name.substr(1) + "[]" : name);
    }
    return names.empty() ? "any that it takes" : fmt::format("{}", fmt::join(names, ", "));
  }

  void add(const ir::Function& line) {
    const std::string name(line.name);
    const std::string arguments = describe(line.signature) + (line.accepts ? " †" : "");
    const ir::CastInfo* cast =
        line.signature.size() == 1 ? catalog_.findCast(line.signature[0], line.result) : nullptr;
    if (const auto symbol = symbols_.find({name, line.signature}); symbol != symbols_.end()) {
      sections_["Operators"][symbol->second].insert(arguments);
    } else if (name == "io cast" ||
               (cast && cast->function != 0 && catalog_.function(cast->function).name == name)) {
      sections_["Casts"]["::" + describe({line.result})].insert(arguments);
    } else {
      sections_["Functions"][name].insert(arguments);
    }
  }

  frontend::SnapshotCatalog catalog_;
  std::map<std::pair<std::string, std::vector<ir::Oid>>, std::string> symbols_;
  std::map<std::string, std::map<std::string, std::set<std::string>>> sections_;
};

TEST(Golden, FunctionPage) {
  expectGolden("docs/functions.md", FunctionPage().text());
}

}  // namespace
}  // namespace domino::testing
