cmake_minimum_required(VERSION 3.25)
project(domino VERSION 0.1.0 DESCRIPTION "A stream engine for PostgreSQL" LANGUAGES C CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# In include order: a folder may use only those before it.
foreach(folder
    kernel ir grammar frontend codegen
    runtime/system runtime/postgres runtime/tlog runtime/state runtime/decoder runtime/catalog runtime/sink
    runtime/dataflow runtime/scheduler runtime/server runtime/shards runtime/feed runtime/step runtime/stream
    runtime/statements runtime/service runtime/monitor cli packaging)
  add_subdirectory(${folder})
endforeach()

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench)
