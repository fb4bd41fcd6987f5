domino_library(server COLD PUBLIC domino_catalog domino_state PRIVATE absl::cleanup PkgConfig::XXHASH)
