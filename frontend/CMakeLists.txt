domino_library(frontend COLD RECURSE PUBLIC domino_ir)
domino_embed(domino_frontend builtinCatalog snapshot/builtin_catalog.tsv)
