domino_test(cli domino_test_cases PkgConfig::HTTPLIB nlohmann_json::nlohmann_json absl::strings)
add_dependencies(cli_test packaged)
