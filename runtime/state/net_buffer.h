// Collects weighted rows and nets the equal ones, in bounded memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kernel/row.h"
#include "runtime/state/database.h"

namespace domino::state {

/// Records are equal if their keys and rows are. What does not fit the budget goes to unlinked files.
/// One thread uses it at a time. An empty buffer holds next to no memory.
class NetBuffer {
 public:
  enum class Netting { Never, IfRetracted, Always };
  /// Of the keys of netted records.
  enum class Order {
    ByHash,
    Bytewise,   ///< As the disk has them.
    Ascending,  ///< Mostly so, if they are encoded rows that begin with an integer.
  };

  explicit NetBuffer(Database& database, Netting netting = Netting::IfRetracted, Order order = Order::ByHash);
  NetBuffer(NetBuffer&&) noexcept;
  NetBuffer& operator=(NetBuffer&&) noexcept;
  ~NetBuffer();

  /// Copies the bytes.
  void add(std::span<const kernel::Record> records);
  void add(const kernel::Record& record) { add({&record, 1}); }

  /// Gives all records, in chunks of about a batch or a megabyte whose bytes last for the call. The buffer
  /// keeps them, so it can be drained again, or added to afterwards.
  ///
  /// Unless it nets, they come as they arrived. Otherwise equal records are one, none has weight zero,
  /// and those of one key that is not empty are adjacent, in the bytewise order of their rows, and in one
  /// chunk unless they exceed a chunk themselves.
  using Consumer = std::function<void(std::span<const kernel::Record>)>;
  void drain(const Consumer& consume);
  void clear();

  /// Whether nothing was added since clear(). A buffer that is not empty may still net to nothing.
  bool empty() const { return addedRecords() == 0; }
  /// Whether a negative weight was added.
  bool hasRetractions() const;
  /// Both before netting.
  uint64_t addedRecords() const;
  uint64_t addedBytes() const;

  Database& database() const { return *database_; }

 private:
  class Contents;
  Database* database_;
  Netting netting_;
  Order order_;
  std::unique_ptr<Contents> contents_;
};

}  // namespace domino::state
