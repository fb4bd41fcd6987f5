#include "runtime/service/data_directory.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <system_error>

#include "runtime/system/versioned_file.h"

namespace domino::service {
namespace {

constexpr int kLayoutVersion = 1;

File openFolder(const std::filesystem::path& path) try {
  // It holds copies of the users' rows.
  if (std::filesystem::create_directories(path))
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return {path, O_RDONLY | O_DIRECTORY};
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), fmt::format("cannot use the data directory {}", path.string()));
}

}  // namespace

DataDirectory::DataDirectory(const std::filesystem::path& path) : folder_(openFolder(path)) {
  if (!folder_.tryLock())
    throw std::runtime_error(fmt::format("another domino serve uses the data directory {}", path.string()));
  if (!readVersionedFile(path / "format", kLayoutVersion))
    writeVersionedFile(path / "format", kLayoutVersion, "A data directory of Domino.\n");
}

}  // namespace domino::service
