// The settings of jemalloc, which reads them before main().

/// Streams move between threads, and free whole caches at once. That memory must go back to the system soon,
/// even if the thread that allocated it is idle.
// NOLINTNEXTLINE(readability-identifier-naming)
const char* malloc_conf = "background_thread:true,max_background_threads:1,dirty_decay_ms:1000";
