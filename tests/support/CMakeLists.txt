domino_library(test_support COLD PUBLIC domino_postgres Threads::Threads)
