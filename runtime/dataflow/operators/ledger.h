// Take and Ledger. The chain between them holds nothing back, so a taken row has produced all that it ever
// will by the time that the Take has given it on.
#pragma once

#include "runtime/dataflow/operator.h"
#include "runtime/dataflow/operators/entries.h"
#include "runtime/dataflow/operators/expiry.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

class Ledger;

class Take : public Operator {
 public:
  Take(Workspace& workspace, OperatorId id);

  void accept(size_t port, Records records) override;
  void flush() override;
  void release() override;

  /// Says where the Source's next rows are from. With a `round`, they are present rows to reconcile. With the
  /// Source's `cutoff`, those beyond it are not taken.
  void expect(kernel::Oid partition, uint64_t round = 0, std::optional<int64_t> cutoff = std::nullopt);
  /// Takes back the rows that are beyond the Source's new cutoff.
  void expire(int64_t cutoff);
  void retractPartition(kernel::Oid partition);
  void finishReconcile(uint64_t round);
  void forgetColumn(ColumnId column);

  /// A key is the partition's OID, and then the identity.
  Entries& entries() { return entries_; }
  /// Takes an entry as it is, and has the Ledger give its rows.
  void adopt(std::string_view key, const Entries::Entry& entry);

 private:
  friend class Ledger;

  /// Stored under the empty key.
  struct Counters {
    int64_t nextTicket;
    uint64_t round;
    int64_t firstOfRound;
  };
  /// For a key that a round has met: its entries before this ticket are kept.
  struct Kept {
    uint64_t round;
    int64_t end;
  };

  Counters& counters();
  /// The entries of a key that are older than the round, and that it has not matched.
  Entries::Tickets unmatched(std::string_view key, uint64_t round);
  /// Sets `pending_` to the records, under keys that begin with the partition.
  void qualify(Records records);
  void applyRetractions();
  void dropMatched();
  void takePending();
  std::optional<int64_t> retract(std::string_view key, Entries::Tickets tickets = {});

  Entries entries_;
  state::Table& counters_;
  state::Table& kept_;
  Ledger* ledger_ = nullptr;
  std::optional<state::NetBuffer> unnetted_;  ///< If the input is no Source.
  std::optional<Expiry> expiry_;              ///< If it is one with a horizon.
  int64_t cutoff_ = INT64_MIN;
  kernel::Oid partition_ = 0;
  uint64_t round_ = 0;
  std::vector<Record> pending_;
  kernel::Arena keys_;
};

class Ledger : public Operator {
 public:
  Ledger(Workspace& workspace, OperatorId id, Take& take);

  void accept(size_t port, Records records) override;

 private:
  friend class Take;
  Entries& entries_;
};

}  // namespace domino::dataflow
