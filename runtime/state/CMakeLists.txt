domino_library(state RECURSE PUBLIC domino_kernel PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::XXHASH absl::cleanup)
