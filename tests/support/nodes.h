// The other servers of a database whose tables are sharded.
#pragma once

#include <deque>

#include "tests/support/cluster.h"

namespace domino::testing {

enum class Arrangement { Foreign, Citus };

/// Whether the servers have the extension. It says so if not.
bool hasCitus();
/// Those of a server that has Citus loaded.
std::vector<std::string> citusSettings();
/// One for all the tests of a program, started at its first use.
Cluster& sharedCoordinator();

/// They are named n1, n2 and so on, as are their foreign servers. Each has a database of the coordinator's
/// name, on a server that all the tests of a program share.
class Nodes {
 public:
  Nodes(const Database& coordinator, Arrangement arrangement, int count,
        std::vector<std::string> settings = {});
  Nodes(const Nodes&) = delete;
  ~Nodes();

  /// It is not known to Citus yet.
  void prepareAnother();
  void addToCitus(int number);

  int count() const { return count_; }
  Cluster& server(int number);
  pg::Connection connect(int number) { return server(number).connect(coordinator_.name()); }
  /// As the arguments of Citus's functions.
  std::string address(int number);

 private:
  void createCitus(Cluster& server);

  const Database& coordinator_;
  const Arrangement arrangement_;
  std::vector<std::string> settings_;
  int count_ = 0;
};

}  // namespace domino::testing
