domino_library(decoder PUBLIC domino_postgres domino_tlog PRIVATE PkgConfig::PQ Threads::Threads)
