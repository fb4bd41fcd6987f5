// Brings a stream over a gap in its changes, or the loss of its state, by whatever means its plan allows.
#pragma once

#include "runtime/stream/runner.h"

namespace domino::stream {

/// Without damage, there was no checkpoint to go on from.
std::string reasonForRepair(Context& context, const std::optional<Damage>& damage);

/// The stream may be failed afterwards; if it is also severed, there is no runner.
std::unique_ptr<Runner> repair(Context& context, const Caller& caller, const Damage& damage);

}  // namespace domino::stream
