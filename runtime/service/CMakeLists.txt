domino_library(service COLD PUBLIC domino_statements PRIVATE nlohmann_json::nlohmann_json)
