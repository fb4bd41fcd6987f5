#include "cli/io.h"

#include <cstdio>
#include <memory>
#include <system_error>

namespace domino::cli {

std::string readScript(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"),
                                                     std::fclose);
  FILE* file = path == "-" ? stdin : opened.get();
  std::string text;
  std::string chunk(size_t{64} << 10, '\0');
  while (file && !std::feof(file) && !std::ferror(file))
    text.append(chunk, 0, std::fread(chunk.data(), 1, chunk.size(), file));
  if (!file || std::ferror(file))
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return text;
}

void output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

}  // namespace domino::cli
