// Conversion from and to PostgreSQL's binary transfer format.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernel/type.h"

namespace domino::kernel {

/// The result may point into `wire`. Throws std::runtime_error if the bytes are no value of the Rep.
Datum fromWire(Rep rep, std::string_view wire);

/// Appends the value alone, without a length.
void appendWire(std::string& wire, Rep rep, Datum value);

/// The binary form of a literal of a common type, where that needs no server and no setting.
std::optional<std::string> parseLiteral(const Type& type, std::string_view text);

/// A value for a person to read in a plan or an error: as PostgreSQL prints it in UTC, for the types known
/// here, and cut if it is long. Always valid UTF-8 without a zero byte.
std::string describe(const Type& type, Datum value);

}  // namespace domino::kernel
