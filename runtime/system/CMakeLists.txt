domino_library(system COLD PUBLIC Threads::Threads PRIVATE spdlog::spdlog)
