// The Debian package, unpacked into a folder.

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class Package : public ::testing::Test {
 protected:
  static std::string root() {
    static const TemporaryFolder folder;
    if (is_empty(folder.path())) {
      giveToUnprivileged(folder.path());
      const std::filesystem::path build = std::filesystem::path(dominoProgram()).parent_path();
      outputOf(run({"cpack", "--config", build / "CPackConfig.cmake", "-G", "DEB", "-B", folder.path()}));
      outputOf(run({"sh", "-c", R"(dpkg-deb -x "$0"/*.deb "$0")", folder.path()}));
    }
    return folder.path();
  }
};

TEST_F(Package, RunsASampleOutsideTheCheckout) {
  const Outcome sample =
      run({"env", "--chdir", root(), "usr/bin/domino", "dev", "usr/share/doc/domino/samples/orders.sql"});
  EXPECT_THAT(outputOf(sample), HasSubstr("22.50"));
}

TEST_F(Package, HasAManualAUnitAndCompletion) {
  EXPECT_THAT(outputOf(run({"zcat", root() + "/usr/share/man/man1/domino.1.gz"})),
              HasSubstr("tlog\\-keep\\-size"));
  EXPECT_THAT(readFile(root() + "/usr/lib/systemd/system/domino.service"), HasSubstr("domino serve"));
  const std::string complete =
      R"(. "$0/usr/share/bash-completion/completions/domino"; COMP_WORDS=("$0/usr/bin/domino" "$@");)"
      R"(COMP_CWORD=$#; _domino; echo "${COMPREPLY[*]}")";
  EXPECT_EQ(outputOf(run({"bash", "-c", complete, root(), "ve"})), "verify\n");
  EXPECT_EQ(outputOf(run({"bash", "-c", complete, root(), "serve", "--da"})), "--data-dir\n");
}

TEST_F(Package, ExtensionInstallsWhatInitDoes) {
  // Before 18, only Debian's server can look for extensions elsewhere.
  const Cluster cluster({sharedCluster().connect().serverVersion() >= 180000
                             ? "extension_control_path=" + root() + "/usr/share/domino:$system"
                             : "extension_destdir=" + root()});
  pg::Connection sql = cluster.connect();
  sql.execute("CREATE EXTENSION domino; CREATE TABLE t (v int)");
  {
    const Process service(
        {dominoProgram(), "serve", "--db", cluster.conninfo(), "--data-dir", root() + "/data"},
        {.output = "/dev/null"});
    executeStream(sql, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
    EXPECT_THAT(outputOf(runDomino({"init", "--db", cluster.conninfo()})), HasSubstr("up to date"));
    sql.execute("INSERT INTO t VALUES (1)");
    EXPECT_EQ(streamDifference(sql, "s", "SELECT v FROM t"), "");
  }
  EXPECT_THAT(errorOf(sql, "DROP EXTENSION domino CASCADE"), HasSubstr("domino uninstall"));
  sql.execute("CREATE DATABASE restored");
  outputOf(run({serverProgram("pg_dump"), "-Fc", "-f", root() + "/dump", cluster.conninfo()}));
  outputOf(run({serverProgram("pg_restore"), "--exit-on-error", "-d", cluster.conninfo("restored"),
                root() + "/dump"}));
  EXPECT_EQ(cluster.connect("restored").execute("SELECT name FROM domino.streams").rows(), 1);
  outputOf(runDomino({"uninstall", "--db", cluster.conninfo()}));
  EXPECT_EQ(valueOf(sql, "SELECT count(*) FROM pg_extension WHERE extname = 'domino'"), "0");
}

}  // namespace
}  // namespace domino::testing
