// The schemas in which each stream has objects of its own, besides the catalog's.
#pragma once

#include <string_view>

namespace domino::catalog {

/// Only the service has USAGE on it.
inline constexpr std::string_view kPrivateSchema = "domino_private";
/// For what a stream's owner must be able to name.
inline constexpr std::string_view kSharedSchema = "domino_queries";

/// Rises when the definitions of those objects change, so that those of earlier releases are made anew.
inline constexpr int kObjectsVersion = 2;

}  // namespace domino::catalog
