#include "runtime/scheduler/data_directory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>

#include "runtime/stream/small_file.h"

namespace domino::scheduler {
namespace {

constexpr int kLayoutVersion = 1;

int openFolder(const std::filesystem::path& path) {
  std::error_code error;
  // It holds copies of the users' rows.
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  const int descriptor = error ? -1 : open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor >= 0) return descriptor;
  throw std::system_error(error ? error : std::error_code(errno, std::generic_category()),
                          fmt::format("cannot use the data directory {}", path.string()));
}

}  // namespace

DataDirectory::DataDirectory(const std::filesystem::path& path) : descriptor_(openFolder(path)) {
  try {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      throw std::runtime_error(fmt::format("another domino serve uses the data directory {}", path.string()));
    }
    if (!stream::readSmallFile(path / "format", kLayoutVersion)) {
      stream::writeSmallFile(path / "format", kLayoutVersion, "A data directory of Domino.\n");
    }
  } catch (const std::exception&) {
    close(descriptor_);
    throw;
  }
}

DataDirectory::~DataDirectory() {
  close(descriptor_);
}

}  // namespace domino::scheduler
