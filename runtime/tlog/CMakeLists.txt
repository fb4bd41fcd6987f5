domino_library(tlog PUBLIC domino_kernel PRIVATE PkgConfig::XXHASH)
