// What flows between the members of a group: the parts that they share, and the results that they read.
#pragma once

#include "ir/sharing/sharing.h"
#include "runtime/stream/context.h"

namespace domino::stream {

using catalog::StreamId;

struct Wiring {
  /// A Source of a member whose rows come from within the group.
  struct Link {
    StreamId reader;
    delta::OperatorId source;
    /// For each of the Source's columns, its place in the result that it reads.
    std::vector<size_t> places;
  };
  struct Part {
    std::string plan;
    /// The first is the member whose record the part goes by.
    std::vector<Link> links;
  };

  /// Each after those that it reads.
  std::vector<StreamId> order;
  /// By the member that they read.
  std::map<StreamId, std::vector<Link>> links;
  /// By the digests of their plans.
  std::map<uint64_t, Part> parts;
  /// As delta::describeSharing() gives them.
  std::map<StreamId, std::map<delta::OperatorId, std::string>> notes;

  /// A member's operators that parts stand in for.
  std::set<delta::OperatorId> rootsOf(StreamId id) const;
  /// A member's Sources that read other members.
  std::set<delta::OperatorId> relayedOf(StreamId id) const;
};

/// A member cannot take another's changes in the same step.
struct UnfitReader : pg::Error {
  UnfitReader(const catalog::StreamRecord& one, const catalog::StreamRecord& read, const std::string& reason)
      : Error(nameOf(one) + " cannot be in one group with " + nameOf(read) + ", which it reads: " + reason,
              "0A000"),
        reader(one.id) {}
  static std::string nameOf(const catalog::StreamRecord& record) {
    return record.replaces ? "the new query" : "stream " + record.name;
  }

  StreamId reader;
};

/// Of loaded streams, in the order of their ids. Throws UnfitReader.
Wiring wire(const std::vector<Context*>& members);

}  // namespace domino::stream
