add_library(set_clock MODULE set_clock.cpp)
target_include_directories(set_clock PRIVATE ${PROJECT_SOURCE_DIR})
# The server has no sanitizer's runtime.
target_compile_options(set_clock PRIVATE -fno-sanitize=all)
target_link_options(set_clock PRIVATE -fno-sanitize=all)
