file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(domino_bench ${sources})
target_link_libraries(domino_bench PRIVATE domino_test_support domino_scheduler domino_dataflow domino_frontend absl::flat_hash_map absl::strings)
domino_allocator(domino_bench)
# The peer of the generated code is compiled as well as the compiler can. The rest only waits for servers.
target_compile_options(domino_bench PRIVATE -O1)
set_source_files_properties(loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-DNDEBUG")
set_source_files_properties(operators.cpp nexmark.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_dependencies(domino_bench domino)
