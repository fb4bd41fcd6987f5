#include "runtime/system/versioned_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <charconv>
#include <fstream>
#include <sstream>

#include "runtime/system/file.h"

namespace domino {

std::string withVersion(int version, std::string_view text) {
  return fmt::format("{}\n{}", version, text);
}

std::optional<std::string> afterVersion(int version, std::string_view stored, std::string_view what) {
  int found = 0;
  const char* end = stored.data() + stored.size();
  const auto [rest, error] = std::from_chars(stored.data(), end, found);
  if (error != std::errc() || rest == end || *rest != '\n') return std::nullopt;
  if (found > version) {
    throw NewerFormat(
        fmt::format("{} has format {}, and this program knows only up to {}; use the newer release of Domino",
                    what, found, version));
  }
  return std::string(rest + 1, end);
}

std::optional<std::string> readVersionedFile(const std::filesystem::path& path, int version) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return afterVersion(version, text.str(), path.string());
}

void writeVersionedFile(const std::filesystem::path& path, int version, std::string_view text) {
  File fresh(path.string() + ".new", O_WRONLY | O_CREAT | O_TRUNC);
  fresh.write(0, withVersion(version, text));
  fresh.sync();
  std::filesystem::rename(fresh.path(), path);
  File(path.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace domino
