domino_library(scheduler COLD PUBLIC domino_statements PRIVATE absl::cleanup nlohmann_json::nlohmann_json)
