domino_library(catalog COLD PUBLIC domino_postgres)
