// A served database, and the program's commands on it.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/cluster.h"
#include "tests/support/compare.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// The output of a program that must end with this status.
inline std::string outputOf(const Outcome& outcome, int status = 0) {
  EXPECT_EQ(outcome.status, status) << outcome.output;
  return outcome.output;
}

class Served : public ::testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  std::string domino(std::vector<std::string> arguments, int status = 0) {
    arguments.insert(arguments.end(), {"--db", database_.conninfo()});
    return outputOf(runDomino(std::move(arguments)), status);
  }

  /// Gives the path of a new file.
  std::string fileWith(std::string_view content) {
    const std::filesystem::path path = folder_.path() / std::to_string(++files_);
    writeFile(path, content);
    return path;
  }

  std::string script(std::string_view text, int status = 0) {
    return domino({"sql", "-f", fileWith(text)}, status);
  }

  /// Makes the table `t`, and the stream `s` of kTotals.
  void createTotals() {
    sql_.execute(
        "CREATE TABLE t (id serial PRIMARY KEY, k int, v int); "
        "INSERT INTO t (k, v) VALUES (1, 10), (1, 5), (2, 7)");
    executeStream(sql_, std::string("CREATE STREAM s AS (") + kTotals + ")");
  }
  std::string totalsDifference() { return streamDifference(sql_, "s", withoutStreaming(kTotals)); }

  static constexpr const char* kTotals = "SELECT k, sum(v) AS total FROM STREAMING t GROUP BY k";

  TemporaryFolder folder_;
  int files_ = 0;
  Database database_;
  Service service_{database_};
  pg::Connection sql_ = database_.connect();
};

}  // namespace domino::testing
