#include "runtime/system/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace domino {

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) fail("open");
}

File::~File() {
  close(descriptor_);
}

uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("examine");
  return status.st_size;
}

size_t File::read(uint64_t offset, std::span<char> into) const {
  size_t done = 0;
  while (done < into.size()) {
    ssize_t count = pread(descriptor_, into.data() + done, into.size() - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read");
    if (count > 0) done += count;
  }
  return done;
}

void File::write(uint64_t offset, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    ssize_t count = pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (count < 0 && errno != EINTR) fail("write");
    if (count > 0) done += count;
  }
}

void File::truncate(uint64_t size) {
  if (ftruncate(descriptor_, size) != 0) fail("truncate");
}

void File::sync() {
  if (fdatasync(descriptor_) != 0) fail("sync");
}

bool File::tryLock() {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail("lock");
  return false;
}

void File::fail(const char* action) const {
  int error = errno;
  throw std::system_error(error, std::generic_category(),
                          std::string("cannot ") + action + " " + path_.string());
}

}  // namespace domino
