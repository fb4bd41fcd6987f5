domino_library(step COLD PUBLIC domino_server domino_dataflow domino_sink PRIVATE absl::cleanup)
