// ICU collations are compiled where the server has our version of them, and else are the server's to compute.

#include <gmock/gmock.h>
#include <unicode/ucol.h>

#include <array>

#include "tests/acceptance/case_run.h"
#include "tests/support/cluster.h"
#include "tests/support/compare.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

bool serverHasOurVersion() {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCollatorPointer collator(ucol_open("sv", &status));
  UVersionInfo version;
  ucol_getVersion(collator.getAlias(), version);
  std::array<char, U_MAX_VERSION_STRING_LENGTH> text;
  u_versionToString(version, text.data());
  pg::Connection sql = sharedCluster().connect();
  return valueOf(sql, R"(SELECT pg_collation_actual_version('"sv-x-icu"'::regcollation))") == text.data();
}

TEST(Collations, KeysAndOrderAreExactOrRefused) {
  const std::string problem = runCase(readFile("tests/collations/icu.sql"), {});
  if (serverHasOurVersion()) {
    EXPECT_EQ(problem, "");
  } else {
    EXPECT_THAT(problem, ::testing::HasSubstr("exactly as the server does"));
  }
}

TEST(Collations, ExpressionsAreExactWithAnyVersion) {
  const Database database;
  const Service service(database);
  pg::Connection sql = database.connect();
  sql.execute(
      "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
      R"(CREATE TABLE t (name text COLLATE "sv-x-icu"))");
  const std::string query =
      "SELECT upper(name), name COLLATE blind = 'ÄLG' AS is_elk, count(*) FROM STREAMING t WHERE name > "
      "'zebra' GROUP BY name";
  executeStream(sql, "CREATE STREAM s AS (" + query + ")");
  sql.execute("INSERT INTO t VALUES ('älg'), ('älg'), ('apa'), ('örn'), ('Zorro')");
  EXPECT_EQ(streamDifference(sql, "s", withoutStreaming(query)), "");
  EXPECT_EQ(valueOf(sql, "SELECT count(*) FROM s"), "3");
}

}  // namespace
}  // namespace domino::testing
