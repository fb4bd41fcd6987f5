domino_library(monitor COLD PUBLIC domino_scheduler)
