domino_test(chaos domino_test_cases)
add_dependencies(chaos_test domino)
