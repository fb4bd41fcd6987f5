domino_library(frontend COLD RECURSE PUBLIC domino_ir)
