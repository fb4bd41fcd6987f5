domino_library(stream COLD
  PUBLIC domino_driver domino_frontend domino_catalog domino_sink domino_decoder
  PRIVATE absl::strings spdlog::spdlog PkgConfig::XXHASH)
add_subdirectory(statements)
