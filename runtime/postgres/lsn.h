#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace domino::pg {

/// A place in the WAL. As a position it means: every transaction whose commit record starts before it.
using Lsn = uint64_t;

std::string formatLsn(Lsn lsn);
/// Throws std::runtime_error unless the text is as pg_lsn prints.
Lsn parseLsn(std::string_view text);

}  // namespace domino::pg
