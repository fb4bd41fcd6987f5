#include "tests/support/nodes.h"

#include <fmt/core.h>

#include <map>

namespace domino::testing {

bool hasCitus() {
  static const bool kHas =
      sharedCluster().connect().execute("SELECT FROM pg_available_extensions WHERE name = 'citus'").rows() >
      0;
  if (!kHas) fmt::print("This server does not have Citus, so this test does not run.\n");
  return kHas;
}

std::vector<std::string> citusSettings() {
  return {"shared_preload_libraries=citus",
          "citus.enable_statistics_collection=off",
          "citus.node_conninfo=sslmode=disable",
          "citus.enable_change_data_capture=on",
          "citus.shard_count=6",
          "citus.recover_2pc_interval=500ms",
          "citus.defer_shard_delete_interval=500ms",
          "citus.max_adaptive_executor_pool_size=4",
          "max_prepared_transactions=100",
          "max_worker_processes=16",
          "wal_retrieve_retry_interval=100ms"};
}

Cluster& sharedCoordinator() {
  static Cluster cluster(citusSettings());
  return cluster;
}

Nodes::Nodes(const Database& coordinator, Arrangement arrangement, int count,
             std::vector<std::string> settings)
    : coordinator_(coordinator), arrangement_(arrangement), settings_(std::move(settings)) {
  pg::Connection sql = coordinator.connect();
  if (arrangement == Arrangement::Citus) {
    std::ranges::copy(citusSettings(), std::back_inserter(settings_));
    createCitus(coordinator.cluster());
    sql.query("SELECT citus_set_coordinator_host($1, 5432)",
              {coordinator.cluster().socketDirectory().string()});
  } else {
    sql.execute("CREATE EXTENSION postgres_fdw");
  }
  while (count_ < count) {
    prepareAnother();
    if (arrangement == Arrangement::Citus) {
      addToCitus(count_);
      continue;
    }
    sql.execute(
        fmt::format("CREATE SERVER n{0} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{1}', dbname '{2}', "
                    "batch_size '1000');"
                    " CREATE USER MAPPING FOR postgres SERVER n{0} OPTIONS (user 'postgres')",
                    count_, server(count_).socketDirectory().string(), coordinator.name()));
  }
}

Nodes::~Nodes() {
  for (int number = 1; number <= count_; ++number) try {
      if (!server(number).isRunning()) server(number).start();
      server(number).dropDatabase(coordinator_.name());
    } catch (const std::exception& error) {
      fmt::print(stderr, "cannot drop the database of node {}: {}\n", number, error.what());
    }
}

Cluster& Nodes::server(int number) {
  static std::map<std::pair<std::vector<std::string>, int>, Cluster> servers;
  return servers.try_emplace({settings_, number}, settings_).first->second;
}

std::string Nodes::address(int number) {
  return fmt::format("'{}', 5432", server(number).socketDirectory().string());
}

void Nodes::createCitus(Cluster& server) {
  pg::Connection sql = server.connect(coordinator_.name());
  sql.execute(fmt::format("ALTER SYSTEM SET citus.local_hostname = '{}'", server.socketDirectory().string()));
  sql.execute("SELECT pg_reload_conf()");
  sql.execute("CREATE EXTENSION citus");
}

void Nodes::prepareAnother() {
  Cluster& added = server(++count_);
  added.connect().execute("CREATE DATABASE " + coordinator_.name());
  if (arrangement_ == Arrangement::Citus) createCitus(added);
}

void Nodes::addToCitus(int number) {
  coordinator_.connect().execute(fmt::format("SELECT citus_add_node({})", address(number)));
}

}  // namespace domino::testing
