domino_test(bounds domino_test_cases)
add_dependencies(bounds_test domino)
