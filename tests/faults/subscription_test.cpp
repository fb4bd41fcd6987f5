// What would halt the application's own logical replication is refused beforehand.

#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

using ::testing::AllOf;

/// Two servers, each with a table t.
class Subscription : public ::testing::Test {
 protected:
  void SetUp() override {
    for (pg::Connection* sql : {&origin_, &copy_}) sql->execute("CREATE TABLE t (id int PRIMARY KEY, v int)");
    origin_.execute("INSERT INTO t VALUES (0, 0)");
  }

  void subscribe(const std::string& tables) {
    origin_.execute("CREATE PUBLICATION theirs FOR " + tables);
    copy_.execute("CREATE SUBSCRIPTION follower CONNECTION " + pg::quoteLiteral(publisher_.conninfo()) +
                  " PUBLICATION theirs");
    ASSERT_TRUE(becomesTrue(copy_, "SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel"));
  }

  void expectReplication() {
    origin_.execute("INSERT INTO t SELECT max(id) + 1, 0 FROM t; UPDATE t SET v = v + 1");
    EXPECT_TRUE(waitUntil([&] {
      return rowDifference(copy_.execute("TABLE t"), origin_.execute("TABLE t")).empty();
    })) << subscriber_.log();
  }

  static std::string identityOfTable(pg::Connection& sql) {
    return valueOf(sql, "SELECT relreplident FROM pg_class WHERE oid = 't'::regclass");
  }

  Cluster publisher_;
  Cluster subscriber_{{"wal_retrieve_retry_interval=100ms"}};
  pg::Connection origin_ = publisher_.connect();
  pg::Connection copy_ = subscriber_.connect();
};

TEST_F(Subscription, ToAllTablesMakesInitRefuse) {
  subscribe("ALL TABLES");
  const Outcome refused = runDomino({"init", "--db", publisher_.conninfo()});
  ASSERT_NE(refused.status, 0);
  EXPECT_THAT(refused.output, AllOf(HasSubstr("theirs"), HasSubstr("domino.allow_published")));
  EXPECT_EQ(valueOf(origin_,
                    "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'domino%' UNION ALL "
                    "SELECT pubname FROM pg_publication WHERE pubname LIKE 'domino%' UNION ALL "
                    "SELECT slot_name FROM pg_replication_slots WHERE slot_name LIKE 'domino%'"),
            "");
  expectReplication();

  origin_.execute("ALTER DATABASE postgres SET domino.allow_published = on");
  const Outcome allowed = runDomino({"init", "--db", publisher_.conninfo()});
  EXPECT_EQ(allowed.status, 0) << allowed.output;
}

TEST_F(Subscription, ToASchemaKeepsStreamsOutOfIt) {
  subscribe("TABLES IN SCHEMA public");
  const Service service(publisher_.conninfo());
  const std::string create = call("CREATE STREAM s AS (SELECT id, v FROM STREAMING t)");
  ASSERT_THAT(errorOf(origin_, create), AllOf(HasSubstr("theirs"), HasSubstr("domino.allow_published")));
  EXPECT_EQ(valueOf(origin_, "SELECT to_regclass('s')"), "");
  EXPECT_EQ(identityOfTable(origin_), "d");
  expectReplication();

  origin_.execute("CREATE SCHEMA apart");
  executeStream(origin_, "CREATE STREAM apart.s AS (SELECT id, v FROM STREAMING t)");
  expectReplication();
  EXPECT_EQ(streamDifference(origin_, "apart.s", "TABLE t"), "");

  // A subscriber that has the table can follow the stream.
  copy_.execute("CREATE TABLE s (id int, v int)");
  origin_.execute("SET domino.allow_published = on");
  origin_.execute(create);
  EXPECT_EQ(streamDifference(origin_, "s", "TABLE t"), "");
  expectReplication();
}

TEST_F(Subscription, ThatFindsRowsByAnIdentityIndexKeepsIt) {
  copy_.execute(
      "ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE UNIQUE INDEX by_id ON t (id);"
      "ALTER TABLE t REPLICA IDENTITY USING INDEX by_id");
  subscribe("TABLE t");
  const Service service(subscriber_.conninfo());
  const std::string create = call("CREATE STREAM s AS (SELECT id, v FROM STREAMING t)");
  ASSERT_THAT(errorOf(copy_, create), AllOf(HasSubstr("subscription"), HasSubstr("primary key")));
  EXPECT_EQ(valueOf(copy_, "SELECT to_regclass('s')"), "");
  EXPECT_EQ(identityOfTable(copy_), "i");
  expectReplication();

  copy_.execute("ALTER TABLE t ADD PRIMARY KEY (id)");
  copy_.execute(create);
  expectReplication();
  EXPECT_EQ(streamDifference(copy_, "s", "TABLE t"), "");
}

}  // namespace
}  // namespace domino::testing
