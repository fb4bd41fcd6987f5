domino_test(faults domino_test_cases PkgConfig::HTTPLIB)
add_dependencies(faults_test domino)
