#include "runtime/catalog/record.h"

#include "runtime/catalog/names.h"

namespace domino::catalog {
namespace {

constexpr std::string_view kStates[] = {"running", "paused", "failed"};
constexpr std::string_view kReasons[] = {"error",     "rights", "gap",    "late partition",
                                         "unguarded", "drift",  "severed"};

}  // namespace

State parseState(std::string_view name) {
  return parseName<State>(kStates, name, "state");
}

FailureReason parseFailureReason(std::string_view name) {
  return parseName<FailureReason>(kReasons, name, "reason for failure");
}

std::string_view nameOf(State state) {
  return kStates[static_cast<size_t>(state)];
}

std::string_view nameOf(FailureReason reason) {
  return kReasons[static_cast<size_t>(reason)];
}

Position StreamRecord::position() const {
  Position position;
  for (const auto& [source, reached] : progress) position[source] = reached.lsn;
  return position;
}

}  // namespace domino::catalog
