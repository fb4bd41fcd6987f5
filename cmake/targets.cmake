# domino_library(name [COLD] [RECURSE] [PUBLIC libraries...] [PRIVATE libraries...])
# Makes domino_<name> from the folder's sources. COLD code never runs per row, and is optimised less to build sooner.
# Only tests may use -O0: the linker keeps one copy of std::string's functions, and may give hot code the slow one.
function(domino_library name)
  cmake_parse_arguments(ARG "COLD;RECURSE" "" "PUBLIC;PRIVATE" ${ARGN})
  if(ARG_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  endif()
  if(NOT sources)
    add_library(domino_${name} INTERFACE)
    target_include_directories(domino_${name} INTERFACE ${PROJECT_SOURCE_DIR})
    target_link_libraries(domino_${name} INTERFACE ${ARG_PUBLIC} fmt::fmt)
    return()
  endif()
  add_library(domino_${name} STATIC ${sources})
  target_include_directories(domino_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(domino_${name} PUBLIC ${ARG_PUBLIC} fmt::fmt PRIVATE ${ARG_PRIVATE})
  if(ARG_COLD)
    target_compile_options(domino_${name} PRIVATE -O1)
  endif()
endfunction()

# domino_test(name libraries...)
# Makes the GoogleTest program <name>_test from the folder's sources. It runs in the project's root.
function(domino_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_timeout})
endfunction()

# domino_embed(target symbol files...)
# Links the files' joined text into the target, as `extern const std::string_view domino::embedded::<symbol>`.
function(domino_embed target symbol)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.embedded.cpp)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX ^[^/] OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT ${output} DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${output} "-DFILES=${files}"
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${output})
endfunction()

# domino_allocator(program)
# Has the program allocate with jemalloc, as cli/allocator.cpp sets that up. Sanitizers bring their own.
function(domino_allocator program)
  if(NOT DOMINO_SANITIZE)
    target_link_libraries(${program} PRIVATE -Wl,--no-as-needed PkgConfig::JEMALLOC -Wl,--as-needed)
  endif()
endfunction()
