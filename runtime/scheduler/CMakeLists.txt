domino_library(scheduler COLD PUBLIC domino_statements PRIVATE nlohmann_json::nlohmann_json)
