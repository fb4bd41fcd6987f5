// How RocksDB is set up.
#pragma once

#include <rocksdb/options.h>

namespace domino::state {

/// `memory` covers the write buffers and the cache of data, index and filter blocks.
rocksdb::Options databaseOptions(size_t memory);

}  // namespace domino::state
