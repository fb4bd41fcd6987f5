domino_library(postgres COLD PUBLIC domino_ir domino_system PRIVATE absl::strings PkgConfig::PQ)
domino_embed(domino_postgres catalogQueries live_catalog.sql)
