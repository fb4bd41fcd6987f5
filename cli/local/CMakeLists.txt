domino_library(local COLD PUBLIC domino_postgres)
