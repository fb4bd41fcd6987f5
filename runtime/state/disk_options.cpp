#include "runtime/state/disk_options.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <climits>

namespace domino::state {
namespace {

constexpr size_t kMegabyte = 1 << 20;
constexpr int kWriteBuffers = 3;
/// From this many sorted runs on, some are merged. A read may ask the filter of each.
constexpr int kRuns = 20;

/// Errors reach us as statuses.
struct NoLog : rocksdb::Logger {
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

rocksdb::BlockBasedTableOptions tableOptions(size_t cacheBytes) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(cacheBytes, /*num_shard_bits=*/3, /*strict_capacity_limit=*/false,
                                           /*high_pri_pool_ratio=*/0.7);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.block_size = 16 << 10;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  table.cache_index_and_filter_blocks = true;
  // In partitions, filters that outgrow the cache cost a small read for a miss, and not a whole file's
  // filter.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.checksum = rocksdb::kXXH3;
  return table;
}

}  // namespace

rocksdb::Options databaseOptions(size_t memory) {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.max_background_jobs = 2;
  options.max_file_opening_threads = 1;
  options.max_open_files = 256;
  options.allow_fallocate = false;
  options.track_and_verify_wals_in_manifest = true;

  options.info_log = std::make_shared<NoLog>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;

  options.write_buffer_size = std::clamp(memory / 8, kMegabyte, 64 * kMegabyte);
  options.max_write_buffer_number = kWriteBuffers;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  // Keys come in no order, so each flush spans them all. Merging runs of like size rewrites a key far less
  // often than merging each flush into a level would.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = kRuns;
  // RocksDB would hold writes up for ever if a merge had no room. Disk::awaitMerges() does that job.
  options.level0_slowdown_writes_trigger = options.level0_stop_writes_trigger = INT_MAX / 2;
  options.soft_pending_compaction_bytes_limit = options.hard_pending_compaction_bytes_limit = 0;
  options.target_file_size_base = std::max(options.write_buffer_size, 16 * kMegabyte);
  const auto supported = rocksdb::GetSupportedCompressions();
  if (std::count(supported.begin(), supported.end(), rocksdb::kLZ4Compression) > 0) {
    options.compression = rocksdb::kLZ4Compression;
  }

  const size_t buffers = kWriteBuffers * options.write_buffer_size;
  const size_t cacheBytes = std::max(memory, buffers + kMegabyte) - buffers;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tableOptions(cacheBytes)));
  return options;
}

}  // namespace domino::state
