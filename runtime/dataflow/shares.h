// Records by the partition that they came from, so that they can be taken back when it leaves.
#pragma once

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

/// An operator numbers its own tables and multisets below this.
inline constexpr uint32_t kFirstShareIndex = 1 << 15;

/// Gives the records again, under keys that begin with the share.
class SharedKeys {
 public:
  /// They last until the next call.
  Records of(ShareId share, Records records);
  void release();

 private:
  std::vector<Record> records_;
  kernel::Arena keys_;
};

class Shares {
 public:
  /// An operator may have several, which `number` tells apart.
  Shares(Workspace& workspace, OperatorId id, uint32_t number)
      : workspace_(workspace), set_(workspace.multiset(id, kFirstShareIndex + number)) {}

  void add(ShareId share, Records records) { set_.add(keys_.of(share, records)); }
  /// Removes a share's records, and gives them with their weights negated.
  void take(ShareId share, const std::function<void(Records)>& consume);
  /// The records of all shares.
  void forEach(const std::function<void(ShareId, const Record&)>& visit);
  void release() { keys_.release(); }

 private:
  Workspace& workspace_;
  state::Multiset& set_;
  SharedKeys keys_;
};

}  // namespace domino::dataflow
