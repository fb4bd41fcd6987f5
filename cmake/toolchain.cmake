set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # __int128
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# A fused multiply-add rounds differently from PostgreSQL's separate operations.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these inside std::string and std::optional, on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

set(DOMINO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(DOMINO_FUZZ "Instrument the code for libFuzzer, and define the targets of tests/fuzz; needs clang" OFF)
if(DOMINO_FUZZ)
  set(DOMINO_SANITIZE address,undefined)
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-error)
endif()
set(test_timeout 1200) # Seconds after which a test program counts as hung.
if(DOMINO_SANITIZE)
  set(test_timeout 3600)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
  add_compile_options(-fsanitize=${DOMINO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${DOMINO_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
if(DOMINO_SANITIZE MATCHES thread)
  add_library(timed_locks STATIC ${PROJECT_SOURCE_DIR}/tests/timed_locks.cpp)
  link_libraries(timed_locks)
endif()
