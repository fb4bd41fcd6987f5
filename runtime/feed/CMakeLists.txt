domino_library(feed COLD PUBLIC domino_server domino_dataflow domino_shards PRIVATE absl::strings)
