domino_library(test_support COLD PUBLIC domino_local absl::strings absl::time Threads::Threads)
add_dependencies(domino_test_support set_clock)
target_compile_definitions(domino_test_support PRIVATE SET_CLOCK_LIBRARY="$<TARGET_FILE:set_clock>")
