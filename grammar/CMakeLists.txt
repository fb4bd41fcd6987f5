find_program(ANTLR antlr4 REQUIRED)
find_library(ANTLR_LIBRARY antlr4-runtime REQUIRED)
find_path(ANTLR_HEADERS antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/SqlParser.cpp ${generated}/SqlParser.h
  COMMAND ${ANTLR} -Dlanguage=Cpp -Werror -no-listener -package grammar -o ${generated} Sql.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Sql.g4
  VERBATIM)

add_library(domino_grammar STATIC ${generated}/SqlParser.cpp)
target_include_directories(domino_grammar SYSTEM PUBLIC ${generated} ${ANTLR_HEADERS})
target_link_libraries(domino_grammar PUBLIC ${ANTLR_LIBRARY})
# The time of a parse is spent in ANTLR's library, so the generated code is optimised less, to build sooner.
target_compile_options(domino_grammar PRIVATE -O1 -w -fno-char8_t)
# Inlining gives an instrumented rule a frame of 14 kB, which would fill the stack before the limit of nesting.
if(DOMINO_SANITIZE)
  target_compile_options(domino_grammar PRIVATE -O0)
endif()
