domino_test(tpch domino_test_cases)
add_dependencies(tpch_test domino)
