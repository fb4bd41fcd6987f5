// The routes of --http. DOMINO_SCREENSHOT names a file that gets a picture of the page.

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

  const char* screenshot = std::getenv("DOMINO_SCREENSHOT");
  const std::string page = outputOf(
      run({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
           "--no-proxy-server", "--disable-background-networking",
           "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
           "--user-data-dir=" + folder_.path().string(), "--window-size=1100,900",
           "--screenshot=" + (screenshot ? screenshot : (folder_.path() / "page.png").string()),
           "--virtual-time-budget=3000", "--dump-dom", "http://127.0.0.1:" + std::to_string(port_)}));
  EXPECT_THAT(page, AllOf(HasSubstr("&lt;img src=x id=injected&gt;"), HasSubstr("division by zero"),
                          HasSubstr("<svg")));
  EXPECT_THAT(page, AllOf(Not(HasSubstr("id=\"injected\"")), Not(HasSubstr("src=\"http")),
                          Not(HasSubstr("href=\"http"))));
}

}  // namespace
}  // namespace domino::testing
