// Turns row changes into per-table frames of the TLog, in bounded memory.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/decoder/pgoutput.h"
#include "runtime/tlog/log.h"
#include "runtime/tlog/rows_builder.h"

namespace domino::decoder {

class Batcher {
 public:
  explicit Batcher(tlog::Log& log) : log_(log) {}

  void define(const pgoutput::Type& type);
  /// If the table has changed, its open batch is closed.
  void define(const pgoutput::Relation& relation);
  /// `size` is that of the change's message.
  void add(const pgoutput::Change& change, tlog::Commit commit, size_t size);
  /// Appends every open batch to the log.
  void closeAll();

 private:
  struct Table {
    pgoutput::Relation relation;
    std::unique_ptr<tlog::RowsBuilder> builder;
    bool isOpen = false;  ///< It is in `open_`.
    size_t bytes = 0;     ///< Of its batch.
    size_t peak = 0;      ///< The most that `builder` has held, and so still takes.
  };

  Table& find(tlog::Oid relation);
  void open(Table& table);
  void close(Table& table);

  tlog::Log& log_;
  std::unordered_map<tlog::Oid, kernel::Rep> domainReps_;
  std::unordered_map<tlog::Oid, Table> tables_;
  Table* latest_ = nullptr;
  std::vector<Table*> open_;
  size_t openBytes_ = 0;
};

}  // namespace domino::decoder
