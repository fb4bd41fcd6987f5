domino_library(sink PUBLIC domino_postgres domino_state PRIVATE absl::strings)
