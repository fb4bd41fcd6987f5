domino_library(tlog PUBLIC domino_kernel domino_system PRIVATE PkgConfig::XXHASH)
