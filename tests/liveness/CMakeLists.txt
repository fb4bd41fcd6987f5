domino_test(liveness domino_test_support PkgConfig::PQ)
add_dependencies(liveness_test domino)
