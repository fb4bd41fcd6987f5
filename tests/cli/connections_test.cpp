// libpq's conventions, and a pooler.

#include <fmt/core.h>

#include "tests/cli/fixture.h"
#include "tests/cli/free_port.h"

namespace domino::testing {
namespace {

using Connections = Served;

TEST_F(Connections, UrisEnvironmentAndServiceFiles) {
  const std::string host = database_.cluster().socketDirectory();
  const auto ask = [&](std::vector<std::string> arguments, std::vector<std::string> environment) {
    arguments.insert(arguments.begin(), {"sql", "-c", "SELECT current_database()"});
    EXPECT_THAT(outputOf(runDomino(arguments, {.environment = std::move(environment)})),
                HasSubstr(database_.name()));
  };
  ask({"--db", fmt::format("postgresql://postgres@/{}?host={}&port=5432", database_.name(), host)}, {});
  ask({}, {"PGHOST=" + host, "PGPORT=5432", "PGUSER=postgres", "PGDATABASE=" + database_.name()});
  const std::string services =
      fmt::format("[shop]\nhost={}\nport=5432\nuser=postgres\ndbname={}\n", host, database_.name());
  ask({"--db", "service=shop"}, {"PGSERVICEFILE=" + fileWith(services)});
}

TEST_F(Connections, PasswordIsNeverLogged) {
  service_.setDatabase("host=" + folder_.path().string() + " password=hunter2");
  service_.setFlags({"--log-level", "debug"});
  service_.restart();
  ASSERT_TRUE(waitUntil([&] { return service_.log().find("waiting") != std::string::npos; }));
  EXPECT_THAT(service_.log(), Not(HasSubstr("hunter2")));
  for (const char* mistyped : {"postgresql://me:hunter2@[broken/db", "postgres:/me:hunter2@localhost/db"})
    EXPECT_THAT(outputOf(runDomino({"status", "--db", mistyped}), 1),
                AllOf(HasSubstr("not valid"), Not(HasSubstr("hunter2"))));
}

TEST(Tls, ServiceRunsOverItWithAPasswordFile) {
  const TemporaryFolder folder;
  const std::string key = folder.path() / "key", certificate = folder.path() / "certificate",
                    passwords = folder.path() / "pgpass";
  giveToUnprivileged(folder.path());
  outputOf(run({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1",
                "-keyout", key, "-out", certificate},
               {.unprivileged = true}));
  writeFile(folder.path() / "hba", "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n");
  Cluster cluster;
  cluster.connect().execute("ALTER ROLE postgres PASSWORD 'hunter2'");
  const int port = freePort();
  cluster.stop();
  const Process server({serverProgram("postgres"), "-D", cluster.dataDirectory(), "-k", folder.path(), "-p",
                        std::to_string(port), "-l", "--listen_addresses=127.0.0.1", "--wal_level=logical",
                        "--ssl_key_file=" + key, "--ssl_cert_file=" + certificate,
                        "--hba_file=" + (folder.path() / "hba").string()},
                       {.output = "/dev/null", .unprivileged = true, .lastSignal = SIGQUIT});
  writeFile(passwords, "*:*:*:postgres:hunter2\n");
  permissions(passwords, std::filesystem::perms::owner_read);
  const std::string conninfo =
      fmt::format("host=127.0.0.1 port={} user=postgres sslmode=verify-full sslrootcert={} passfile={}", port,
                  certificate, passwords);
  ASSERT_TRUE(waitUntil([&] { return runDomino({"init", "--db", conninfo}).status == 0; }));
  const Service service(conninfo);
  pg::Connection sql(conninfo);
  sql.execute("CREATE TABLE t (v int)");
  executeStream(sql, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  sql.execute("INSERT INTO t SELECT generate_series(1, 50000)");
  EXPECT_EQ(streamDifference(sql, "s", "SELECT v FROM t"), "");
}

TEST_F(Connections, TransactionPoolingServesApplicationsAndNotTheService) {
  const std::string folder = folder_.path();
  giveToUnprivileged(folder);
  const std::string config = fmt::format(
      "[databases]\npooled = {}\n[pgbouncer]\nlisten_addr =\nlisten_port = 6432\nunix_socket_dir = {}\n"
      "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3\n",
      database_.conninfo(), folder);
  const Process pooler({"/usr/sbin/pgbouncer", "--quiet", fileWith(config)},
                       {.output = {}, .unprivileged = true});
  const std::string pooled = "host=" + folder + " port=6432 user=postgres dbname=pooled";
  ASSERT_TRUE(waitUntil([&] { return runDomino({"sql", "--db", pooled, "-c", "SELECT 1"}).status == 0; }));

  sql_ = pg::Connection(pooled);
  createTotals();
  sql_.execute("UPDATE t SET v = v + 1");
  EXPECT_EQ(totalsDifference(), "");

  EXPECT_THAT(outputOf(runDomino({"serve", "--db", pooled, "--data-dir", folder_.path() / "data"}), 1),
              HasSubstr("pooler"));
}

}  // namespace
}  // namespace domino::testing
