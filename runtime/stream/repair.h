// Brings a stream over a gap in its changes, or the loss of its state, by whatever means its plan allows.
#pragma once

#include "runtime/stream/runner.h"

namespace domino::stream {

/// The runner whose state is exactly what the table was made from, if that has survived.
std::unique_ptr<Runner> survivingState(Context& context);

/// Without damage, there was no checkpoint to go on from.
std::string reasonForRepair(Context& context, const std::optional<Damage>& damage);

/// The stream may be failed afterwards; there may then be no runner.
std::unique_ptr<Runner> repair(Context& context, const Caller& caller, const Damage& damage);

}  // namespace domino::stream
