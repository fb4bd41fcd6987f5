domino_library(state PUBLIC domino_kernel PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::XXHASH)
