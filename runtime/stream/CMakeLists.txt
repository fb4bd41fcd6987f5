domino_library(stream COLD RECURSE
  PUBLIC domino_feed domino_step domino_scheduler domino_frontend PRIVATE absl::cleanup nlohmann_json::nlohmann_json)
