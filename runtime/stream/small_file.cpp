#include "runtime/stream/small_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <fstream>
#include <memory>
#include <sstream>

namespace domino::stream {

namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

void check(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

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

std::optional<std::string> readSmallFile(const std::filesystem::path& path, int version) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return afterVersion(version, text.str(), path.string());
}

void writeSmallFile(const std::filesystem::path& path, int version, std::string_view text) {
  const std::string content = withVersion(version, text);
  const std::filesystem::path fresh = path.string() + ".new";
  const File file(std::fopen(fresh.c_str(), "we"), &std::fclose);
  check(file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
            std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0,
        fresh);
  std::filesystem::rename(fresh, path);
  const File folder(std::fopen(path.parent_path().c_str(), "re"), &std::fclose);
  check(folder && ::fsync(::fileno(folder.get())) == 0, path);
}

}  // namespace domino::stream
