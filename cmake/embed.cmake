# Writes OUTPUT, a C++ file that defines SYMBOL as the text of FILES.
set(text "")
foreach(file IN LISTS FILES)
  file(READ ${file} part)
  string(APPEND text "${part}")
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>
namespace domino::embedded {
static const char text[] = R\"embedded(${text})embedded\";
extern const std::string_view ${SYMBOL};
const std::string_view ${SYMBOL}(text, sizeof text - 1);
}
")
