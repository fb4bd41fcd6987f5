domino_library(ir COLD RECURSE PUBLIC domino_kernel PRIVATE nlohmann_json::nlohmann_json)
