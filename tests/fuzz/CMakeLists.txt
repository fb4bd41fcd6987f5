# libFuzzer targets, which scripts/fuzz builds and runs.
if(NOT DOMINO_FUZZ)
  return()
endif()

# Makes the program <name>_fuzzer from <name>_fuzzer.cpp. Its seeds, if it has any, are in seeds/<name>/.
function(domino_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

add_library(fuzzed_log STATIC ../../cli/local/temporary_folder.cpp)
target_link_libraries(fuzzed_log PUBLIC domino_decoder domino_tlog)
domino_fuzzer(pgoutput fuzzed_log)
domino_fuzzer(tlog fuzzed_log)
domino_fuzzer(sql domino_frontend)
