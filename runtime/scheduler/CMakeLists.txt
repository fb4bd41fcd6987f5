domino_library(scheduler COLD PUBLIC domino_catalog PRIVATE absl::cleanup)
