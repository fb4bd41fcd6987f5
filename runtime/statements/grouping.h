// The option stream_group.
#pragma once

#include "runtime/statements/context.h"

namespace domino::statements {

/// Throws unless the caller may put such a stream in the group now.
void checkGroup(const Context& context, pg::Connection& connection, const std::string& group,
                bool isDedicated);

/// Moves a stream to a group, or with no name out of its own.
void setGroup(const Context& context, const Target& target, const std::string& group);

/// For a new stream that will keep a large join which another keeps already, outside of `group`.
std::optional<std::string> repeatedJoinNotice(pg::Connection& connection, StreamId id,
                                              const delta::Plan& plan, const std::string& group);

}  // namespace domino::statements
