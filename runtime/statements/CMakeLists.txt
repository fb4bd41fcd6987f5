domino_library(statements COLD PUBLIC domino_stream PRIVATE absl::strings nlohmann_json::nlohmann_json)
