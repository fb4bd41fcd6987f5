// What the benchmarks share. Each lets its sides take turns, and throws if a result is wrong.
#pragma once

#include <chrono>
#include <functional>

#include "bench/report.h"
#include "tests/support/process.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::bench {

struct Bench {
  Report& report;
  int runs;
  testing::Cluster& cluster;
};

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

double secondsOf(const std::function<void()>& work);
/// Reports the cost of a change at ten times the data, beside that at one time.
void compareTenfold(Bench& bench, const std::string& workload, const std::string& unit,
                    const std::function<double(int times)>& cost);
/// Polls a query that gives one boolean.
void await(pg::Connection& connection, const std::string& condition);
/// Makes a stream.
void create(pg::Connection& connection, const std::string& name, const std::string& query);
/// Throws unless the table has the rows of the query.
void requireRight(pg::Connection& connection, const std::string& table, const std::string& query);
/// Installs pg_ivm in the database, if the server has it.
bool usePgIvm(pg::Connection& connection);
void createImmv(pg::Connection& connection, const std::string& name, const std::string& query);

using testing::cpuSeconds;
/// Of those threads of a process that have this name.
double threadSeconds(pid_t process, const std::string& name);
double residentBytes(pid_t process);
/// Of the server's processes that read the database's slots.
double walSenderSeconds(pg::Connection& connection);

/// PostgreSQL's logical replication, from one database of a server to another. It starts disabled.
class Subscriber {
 public:
  /// `prepare` makes the tables in the new database.
  Subscriber(const testing::Database& source, const std::string& tables,
             const std::function<void(const testing::Database&)>& prepare);
  Subscriber(const testing::Database& source, const std::string& schema, const std::string& table)
      : Subscriber(source, table, [&](const testing::Database& copy) { copy.connect().execute(schema); }) {}
  Subscriber(const Subscriber&) = delete;
  ~Subscriber();

  void enable() { connection.execute("ALTER SUBSCRIPTION copy ENABLE"); }
  /// Waits until its worker runs.
  void awaitWorker();
  /// Waits until it has caught up.
  void awaitStreaming();

  testing::Database database;
  pg::Connection connection;
};

/// pg_recvlogical, which reads a slot's changes of all tables and drops them.
class SlotReader {
 public:
  explicit SlotReader(const testing::Database& source);
  /// With a position, it ends there.
  testing::Process start(const std::string& endPosition = "") const;

 private:
  std::string conninfo_;
};

void drain(Bench& bench);
void drainBesideDecoding(Bench& bench);
void backlogTenfold(Bench& bench);
void widenedTenfold(Bench& bench);
void backfill(Bench& bench);
void pgbench(Bench& bench);
void pgbenchLatency(Bench& bench);
void pgbenchTenfold(Bench& bench);
void latency(Bench& bench);
void latencyTenfold(Bench& bench);
void manyStreams(Bench& bench);
void fleetsTenfold(Bench& bench);
void versions(Bench& bench);
void operators(Bench& bench);
void operatorsTenfold(Bench& bench);
void clockState(Bench& bench);
void clockTenfold(Bench& bench);
void shopCreation(Bench& bench);
void shopUpdate(Bench& bench);
void shopRollups(Bench& bench);
void shards(Bench& bench);
void windows(Bench& bench);
void ranges(Bench& bench);
void slowLink(Bench& bench);
void nexmark(Bench& bench);
void compilation(Bench& bench);
void tpch(Bench& bench);

}  // namespace domino::bench
