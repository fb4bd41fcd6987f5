#pragma once

#include "cli/local/process.h"

namespace domino::testing {

using local::giveToUnprivileged;
using local::Outcome;
using local::Process;
using local::ProcessOptions;
using local::run;

}  // namespace domino::testing
