domino_library(codegen COLD RECURSE PUBLIC domino_ir PRIVATE ${LLVM_LIBRARY} PkgConfig::XXHASH)
target_include_directories(domino_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
