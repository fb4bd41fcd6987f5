domino_library(scheduler COLD PUBLIC domino_stream)
