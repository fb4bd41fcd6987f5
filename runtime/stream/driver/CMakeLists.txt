domino_library(driver RECURSE PUBLIC domino_codegen domino_state PRIVATE PkgConfig::XXHASH)
