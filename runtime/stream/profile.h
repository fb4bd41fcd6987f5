// A stream's plan, with what each of its operators has done.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/delta_plan.h"
#include "runtime/stream/lifecycle/actions.h"

namespace domino::stream {

struct Profile {
  delta::Plan plan;
  /// As Run::operatorFigures(). None unless the stream is running, and has had a moment to tell them.
  std::vector<OperatorFigures> figures;
  /// With whom in its group it shares an operator.
  std::map<delta::OperatorId, std::string> sharing;
};

/// As EXPLAIN STREAM shows it.
std::string print(const Profile& profile);

}  // namespace domino::stream
