// A managed host, with no superuser, and the least privileges that the manual names.
#pragma once

#include "tests/faults/shop.h"

namespace domino::testing {

/// A server with the roles `domino`, for the service, `app` and `guest`.
class ManagedHost : public Cluster {
 public:
  ManagedHost() {
    connect().execute(
        "CREATE ROLE app LOGIN; CREATE ROLE guest LOGIN; GRANT CREATE ON SCHEMA public TO app, guest;"
        "CREATE ROLE domino_admin; CREATE ROLE domino LOGIN REPLICATION IN ROLE domino_admin, app;"
        "GRANT CREATE ON DATABASE postgres TO domino; GRANT domino_admin TO app");
  }
  pg::Connection as(const std::string& role) const { return pg::Connection(conninfo("postgres", role)); }
};

/// The service role has installed Domino, so there are no event triggers.
class Privileges : public ::testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  ManagedHost host_;
  Service service_{host_.conninfo("postgres", "domino")};
  pg::Connection app_ = host_.as("app");
};

}  // namespace domino::testing
