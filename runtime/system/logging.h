// The service's log: one line an event, on standard error.
#pragma once

#include <string_view>

namespace domino::logging {

/// One of debug, info, warning and error. Throws std::invalid_argument for anything else.
void configure(std::string_view level);

void debug(std::string_view message);
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

}  // namespace domino::logging
