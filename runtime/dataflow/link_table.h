// Binds a program's calls to one stream's environment.
#pragma once

#include <deque>
#include <vector>

#include "codegen/program.h"

namespace domino::dataflow {

class LinkTable {
 public:
  LinkTable(const codegen::Program& program, kernel::Environment& environment);

  const kernel::Link* data() const { return links_.data(); }

 private:
  std::deque<kernel::Site> sites_;
  std::vector<kernel::Link> links_;
};

}  // namespace domino::dataflow
