domino_library(postgres COLD PUBLIC domino_ir PRIVATE PkgConfig::PQ)
