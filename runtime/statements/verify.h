// The request by which `domino verify` gets two snapshots that must agree.
#pragma once

#include <string_view>

namespace domino::statements {

/// The request's text is this, and then the OID of a stream's table. Its one notice is a JSON object:
/// `sources` and `table` name the snapshots, `query` is a view or a subquery that gives PostgreSQL's answer,
/// and `settings` is what that runs under. `open` and `addsFloats` are those of ir::OpenOrder. If there is an
/// `obstacle`, it tells why no one answer is the right one. `cuts` is there if the stream reads nodes.
inline constexpr std::string_view kVerifyRequest = "ALIGN ";
/// The same, but the service compares the table with its own result from snapshots of the nodes. The notice
/// then has the fields of stream::Findings, as it also has for a stream with a purged part.
inline constexpr std::string_view kAuditRequest = "AUDIT ";

/// The arguments of an advisory lock. The snapshots can be imported for as long as the caller holds it, up to
/// some seconds.
inline constexpr std::string_view kVerifyLock = "1685024105, 3";

}  // namespace domino::statements
