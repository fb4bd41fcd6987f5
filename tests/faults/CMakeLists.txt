domino_test(faults domino_test_cases)
add_dependencies(faults_test domino)
