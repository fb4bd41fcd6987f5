domino_library(stream COLD RECURSE
  PUBLIC domino_feed domino_step domino_scheduler domino_frontend PRIVATE nlohmann_json::nlohmann_json)
