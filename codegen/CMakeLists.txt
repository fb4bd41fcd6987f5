domino_library(codegen COLD RECURSE PUBLIC domino_ir)
