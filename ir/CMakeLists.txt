domino_library(ir COLD RECURSE PUBLIC domino_kernel PRIVATE absl::strings PkgConfig::XXHASH nlohmann_json::nlohmann_json)
