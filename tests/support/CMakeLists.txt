domino_library(test_support COLD PUBLIC domino_local absl::strings Threads::Threads)
