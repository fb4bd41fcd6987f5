domino_library(statements COLD PUBLIC domino_stream PRIVATE nlohmann_json::nlohmann_json)
