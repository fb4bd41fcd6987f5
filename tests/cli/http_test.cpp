// The routes of --http. DOMINO_SCREENSHOTS names a folder that gets pictures of the page.

#include <fmt/core.h>
#include <httplib.h>

#include <fstream>
#include <set>
#include <sstream>

#include "tests/cli/fixture.h"
#include "tests/cli/free_port.h"

namespace domino::testing {
namespace {

/// The TCP addresses on which the process listens, in the hexadecimal form of /proc.
std::vector<std::string> listeningAddresses(pid_t process) {
  const std::filesystem::path folder = fmt::format("/proc/{}", process);
  std::set<std::string> descriptors;
  std::error_code closedMeanwhile;
  for (const auto& descriptor : std::filesystem::directory_iterator(folder / "fd"))
    descriptors.insert(std::filesystem::read_symlink(descriptor, closedMeanwhile));

  constexpr size_t kAddress = 1;
  constexpr size_t kState = 3;
  constexpr size_t kInode = 9;
  constexpr std::string_view kListening = "0A";
  std::vector<std::string> addresses;
  for (const char* table : {"net/tcp", "net/tcp6"}) {
    std::ifstream lines(folder / table);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::array<std::string, kInode + 1> fields;
      for (std::string& field : fields) words >> field;
      if (fields[kState] == kListening && descriptors.contains("socket:[" + fields[kInode] + "]"))
        addresses.push_back(fields[kAddress]);
    }
  }
  return addresses;
}

class Http : public Served {
 protected:
  void SetUp() override {
    service_.setFlags({"--http", std::to_string(port_)});
    service_.restart();
    createTotals();
  }

  bool serves(const std::string& route, int status, const std::string& text = "") {
    return waitUntil([&] {
      const httplib::Result reply = httplib::Client("127.0.0.1", port_).Get(route);
      return reply && reply->status == status && reply->body.find(text) != std::string::npos;
    });
  }

  /// What Chromium makes of the page, with the choices that follow the # of its address.
  std::string browse(const std::string& picture, const std::string& choices) {
    const char* folder = std::getenv("DOMINO_SCREENSHOTS");
    return outputOf(
        run({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
             "--no-proxy-server", "--disable-background-networking",
             "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
             "--user-data-dir=" + folder_.path().string(), "--window-size=1200,1000",
             fmt::format("--screenshot={}/{}.png", folder ? folder : folder_.path().string(), picture),
             "--virtual-time-budget=3000", "--dump-dom",
             fmt::format("http://127.0.0.1:{}/#{}", port_, choices)}));
  }

  int port_ = freePort();
};

TEST_F(Http, MetricsAndHealth) {
  EXPECT_TRUE(serves("/health", 200));
  EXPECT_TRUE(serves("/metrics", 200, "stream=\"s\",state=\"running\"} 1"));
  EXPECT_TRUE(serves("/elsewhere", 404));
  database_.cluster().stop();
  EXPECT_TRUE(serves("/health", 503));
  database_.cluster().start();
  EXPECT_TRUE(serves("/health", 200));
}

TEST_F(Http, MetricsAndRulesPassPromtool) {
  executeStream(sql_,
                "CREATE STREAM inverse AS (SELECT 1 / (v - 5) FROM STREAMING t) WITH (on_error = skip)");
  ASSERT_TRUE(serves(
      "/metrics", 200,
      fmt::format(R"(domino_stream_skipped_rows{{database="{}",stream="inverse"}} 1)", database_.name())));
  const std::string metrics = httplib::Client("127.0.0.1", port_).Get("/metrics")->body;
  outputOf(run({"promtool", "check", "metrics"}, {.input = fileWith(metrics)}));
  outputOf(run({"promtool", "check", "rules", "packaging/prometheus/domino.rules.yml"}));
  outputOf(run({"promtool", "test", "rules", "tests/cli/rules_test.yml"}));

  std::istringstream rules(readFile("packaging/prometheus/domino.rules.yml"));
  for (std::string word; rules >> word;) {
    if (const size_t at = word.find("domino_"); at != std::string::npos) {
      EXPECT_THAT(metrics, HasSubstr("TYPE " + word.substr(at, word.find_first_of("{[", at) - at) + " "));
    }
  }
}

TEST_F(Http, DatabasesOfOneNameHaveTheirOwnSeries) {
  const Cluster second;
  second.connect().execute("CREATE DATABASE " + database_.name());
  outputOf(runDomino({"init", "--db", second.conninfo(database_.name())}));
  service_.setFlags({"--http", std::to_string(port_), "--db", second.conninfo(database_.name())});
  service_.restart();
  ASSERT_TRUE(serves("/health", 200));
  std::istringstream lines(httplib::Client("127.0.0.1", port_).Get("/metrics")->body);
  std::set<std::string> series;
  for (std::string line; std::getline(lines, line);)
    EXPECT_TRUE(series.insert(line.substr(0, line.rfind(' '))).second) << line;
  EXPECT_THAT(series, ::testing::Contains(
                          AllOf(HasSubstr("domino_up{"), HasSubstr(second.socketDirectory().string()))));
}

TEST_F(Http, PagePutsTroubleFirstAndShowsOneStreamsGraphAndPlan) {
  sql_.execute(
      "SET domino.dialect = extended; CREATE TABLE names AS SELECT 1 AS k, 'one' AS name; CREATE TABLE apart "
      "(v int)");
  for (int i = 0; i < 20; ++i)
    executeStream(sql_, fmt::format("CREATE STREAM a{} AS (SELECT v + {} FROM STREAMING apart)", i, i));
  executeStream(sql_, "CREATE STREAM named AS (SELECT name, total FROM STREAMING s JOIN names USING (k))");
  executeStream(sql_, "CREATE STREAM constructor AS (SELECT max(total) FROM STREAMING named)");
  executeStream(sql_,
                "CREATE STREAM widest AS (SELECT t.id, u.v FROM STREAMING t JOIN STREAMING t u USING (id))");
  executeStream(sql_, "CREATE STREAM zero AS (SELECT 1 / v FROM STREAMING t)");
  sql_.execute("INSERT INTO t (k, v) SELECT 1, n FROM generate_series(0, 5000) n");
  sql_.execute("CALL domino.sync()");
  executeStream(sql_, "REFRESH STREAM widest");
  ASSERT_TRUE(serves("/state.json", 200, "division by zero"));
  ASSERT_TRUE(becomesTrue(sql_, "SELECT state_bytes > 100000 FROM domino.streams WHERE name = 'widest'"));
  const auto firstName = [](const std::string& page) {
    const size_t begin = page.find('>', page.find("class=\"name\"")) + 1;
    return page.substr(begin, page.find('<', begin) - begin);
  };

  const std::string list = browse("list", "");
  EXPECT_THAT(list, AllOf(HasSubstr("<title>1 failed"), HasSubstr(">24 running<")));
  EXPECT_EQ(firstName(list), "zero");
  EXPECT_TRUE(waitUntil([&] { return firstName(browse("sorted", "sort=size")) == "widest"; }));
  EXPECT_THAT(browse("found", "search=APART"), AllOf(HasSubstr(">a7<"), Not(HasSubstr(">zero<"))));

  const std::string chosen = browse("chosen", "database=0&stream=named");
  const std::string detail = chosen.substr(0, chosen.find("</article>"));
  EXPECT_THAT(detail, AllOf(HasSubstr(">t</text>"), HasSubstr(">names</text>"),
                            HasSubstr(">constructor</text>"), Not(HasSubstr(">widest</text>"))));
  EXPECT_THAT(detail, AllOf(HasSubstr("lookup on"), HasSubstr(" ms<meter"), HasSubstr("B<meter")));
}

TEST_F(Http, PagePutsADatabaseInTroubleFirst) {
  const Database second;
  outputOf(runDomino({"init", "--db", second.conninfo()}));
  service_.setFlags({"--http", std::to_string(port_), "--db", second.conninfo()});
  service_.restart();
  const auto failFirst = [&](const Database& failing, const Database& sound) {
    pg::Connection sql = failing.connect();
    sql.execute("CREATE TABLE divisors (v int)");
    executeStream(sql, "CREATE STREAM zero AS (SELECT 1 / v FROM STREAMING divisors)");
    sql.execute("INSERT INTO divisors VALUES (0)");
    EXPECT_TRUE(waitUntil([&] {
      const std::string page = browse("databases", "");
      return page.find("division by zero") < page.find("Database " + sound.name() + "<");
    }));
    executeStream(sql, "DROP STREAM zero");
  };
  failFirst(second, database_);
  failFirst(database_, second);
}

TEST_F(Http, BarePortIsOnLoopbackAndTheDefaultIsOff) {
  ASSERT_TRUE(serves("/health", 200));
  EXPECT_THAT(listeningAddresses(service_.process().pid()),
              ::testing::ElementsAre(fmt::format("{:08X}:{:04X}", htonl(INADDR_LOOPBACK), port_)));
  service_.setFlags({});
  service_.restart();
  sql_.execute("DELETE FROM t WHERE v = 5");
  ASSERT_EQ(totalsDifference(), "");
  EXPECT_THAT(listeningAddresses(service_.process().pid()), ::testing::IsEmpty());
}

TEST_F(Http, PageShowsHtmlInANameAsText) {
  executeStream(
      sql_,
      R"(CREATE STREAM "<img src=x id=injected>" AS (SELECT 1 / v AS "</pre><b id=injected>" FROM STREAMING t))");
  sql_.execute("INSERT INTO t (k, v) VALUES (1, 0)");
  ASSERT_TRUE(serves("/state.json", 200, "division by zero"));

  const std::string page = browse("escaped", "database=0&stream=%22%3Cimg+src%3Dx+id%3Dinjected%3E%22");
  EXPECT_THAT(page, AllOf(HasSubstr("&lt;img src=x id=injected&gt;"), HasSubstr("division by zero"),
                          HasSubstr("<article")));
  EXPECT_THAT(page, AllOf(Not(HasSubstr("id=\"injected\"")), Not(HasSubstr("src=\"http")),
                          Not(HasSubstr("href=\"http"))));
}

}  // namespace
}  // namespace domino::testing
