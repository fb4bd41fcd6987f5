// Holds all that a dataflow has given since the last commit, and writes it in one transaction.
#pragma once

#include <map>

#include "runtime/sink/server_function.h"
#include "runtime/sink/sink.h"
#include "runtime/stream/driver/dataflow.h"
#include "runtime/stream/job.h"

namespace domino::stream {

class Outbox : public driver::Host {
 public:
  Outbox(Job& job, state::Database& state);

  /// While it is silent, it drops what it is given: the table has that already.
  void silence(bool silent) { silent_ = silent; }
  bool empty() const { return open_.rows.empty() && open_.errors.empty() && open_.groups.empty(); }
  uint64_t bytes() const { return open_.rows.addedBytes() + open_.noteBytes(); }

  /// Throws RowFault for an error that has not cancelled, unless the stream skips them.
  void checkErrors();
  /// Makes a result that was computed from nothing net to its difference from the table.
  void subtractTable(pg::Connection& connection);

  /// Sets its contents aside for commit(), and is then empty.
  void seal();
  /// Runs `requests` and writes what was sealed. Unless `forced`, it does neither if all has cancelled, and
  /// gives false. Throws Drift. Another thread may fill the outbox meanwhile.
  bool commit(const sink::Requests& requests, bool forced, bool durable);
  /// After a commit has failed: takes back what was sealed, ahead of what came since.
  void unseal();

  void output(std::span<const kernel::Record> records) override;
  void error(const driver::RowError& error) override;
  std::vector<driver::ServerAnswer> callServer(delta::OperatorId call,
                                               std::span<const kernel::Bytes> arguments) override;
  void groupChanged(delta::OperatorId aggregate, std::string_view key, std::string_view state) override;
  void poll() override { job_.poll(); }

 private:
  struct Parcel {
    explicit Parcel(state::Database& state) : rows(state), errors(state), groups(state) {}
    uint64_t noteBytes() const { return errors.addedBytes() + groups.addedBytes(); }

    state::NetBuffer rows;
    /// By identity; a row is the SQLSTATE, the message, a zero byte and the input.
    state::NetBuffer errors;
    /// In the order of their changes; a key begins with the aggregate's place among the mirrored.
    state::NetBuffer groups;
  };

  const sink::Sink& sink(pg::Connection& connection);
  std::optional<sink::Written> write(sink::Requests requests, bool forced, bool durable, sink::Mode mode);
  sink::Written writeLarge(const sink::Requests& requests, sink::Mode mode);
  sink::Written writeLarge(pg::Connection& connection, const sink::Requests& requests, sink::Mode mode);
  /// Whether rows have left the table with a partition.
  bool wasPurged();
  void drainNotes(const std::function<void(pg::Connection::Request)>& send);

  Job& job_;
  bool silent_ = false;
  bool isPurged_ = false;
  bool subtractsTable_ = false;
  Parcel open_;
  Parcel sealed_;
  std::optional<sink::Sink> sink_;
  std::map<delta::OperatorId, sink::ServerFunction> functions_;
};

}  // namespace domino::stream
