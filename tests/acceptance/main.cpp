// Makes a test of each case file that the arguments name. See tests/cases/README.md.
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>
#include <sstream>

#include "tests/acceptance/case_run.h"
#include "tests/support/temporary_folder.h"

namespace {

namespace fs = std::filesystem;

std::string variableOr(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value ? value : fallback;
}

class Case : public testing::Test {
 public:
  explicit Case(fs::path file) : file_(std::move(file)) {}

  void TestBody() override {
    const std::string problem =
        domino::testing::runCase(domino::testing::readFile(file_), variableOr("DOMINO_FLAGS", ""));
    EXPECT_TRUE(problem.empty()) << file_.string() << ", " << problem;
  }

 private:
  fs::path file_;
};

std::set<fs::path> casesIn(const fs::path& path) {
  if (is_regular_file(path)) return {absolute(path)};
  std::set<fs::path> files;
  if (!is_directory(path)) return files;
  for (const auto& entry : fs::recursive_directory_iterator(absolute(path))) {
    if (entry.path().extension() == ".sql") files.insert(entry.path());
  }
  return files;
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  std::vector<std::string> paths(argv + 1, argv + argc);
  if (paths.empty()) {
    std::istringstream list(variableOr("DOMINO_CASES", "tests/cases"));
    for (std::string path; std::getline(list, path, ':');) paths.push_back(path);
  }
  for (const std::string& path : paths) {
    const std::set<fs::path> files = casesIn(path);
    if (files.empty()) {
      std::fprintf(stderr, "there is no case in %s\n", path.c_str());
      return 2;
    }
    for (const fs::path& file : files) {
      testing::RegisterTest(file.parent_path().filename().c_str(), file.stem().c_str(), nullptr, nullptr,
                            file.c_str(), 1, [file] { return new Case(file); });
    }
  }
  return RUN_ALL_TESTS();
}
