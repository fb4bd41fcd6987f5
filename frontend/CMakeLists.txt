domino_library(frontend COLD RECURSE PUBLIC domino_ir PRIVATE domino_grammar)
domino_embed(domino_frontend builtinCatalog snapshot/builtin_catalog.tsv)
