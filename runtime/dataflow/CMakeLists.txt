domino_library(dataflow RECURSE PUBLIC domino_codegen domino_state PRIVATE absl::strings PkgConfig::XXHASH)
