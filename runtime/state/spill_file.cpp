#include "runtime/state/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "runtime/state/disk.h"

namespace domino::state {
namespace {

struct Header {
  int64_t weight;
  uint32_t keySize;
  uint32_t rowSize;
};

/// Repeats pread or pwrite until all is done.
template <typename Transfer>
void transferAll(Transfer transfer, int descriptor, char* data, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = transfer(descriptor, data + done, size - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throwIoError("use a temporary file", count == 0 ? EIO : errno);
    done += count;
  }
}

}  // namespace

SpillFile::SpillFile(Database& database) : database_(database) {
  const std::string& directory = database.spillDirectory();
  std::string path = directory + "/XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throwIoError("create a file in " + directory, errno);
  unlink(path.c_str());
}

SpillFile::~SpillFile() {
  close(descriptor_);
  database_.footprint().removeSpill(run_.end);
}

void SpillFile::append(const kernel::Record& record) {
  const Header header{record.weight, static_cast<uint32_t>(record.key.size),
                      static_cast<uint32_t>(record.row.size)};
  buffer_.append(reinterpret_cast<const char*>(&header), sizeof header);
  buffer_.append(record.key.view()).append(record.row.view());
  if (buffer_.size() >= kBufferBytes) flush();
}

void SpillFile::flush() {
  database_.footprint().attempt([&] {
    database_.disk().requireRoom(buffer_.size(), Room::Claim::Growth);
    transferAll(pwrite, descriptor_, buffer_.data(), buffer_.size(), run_.end);
  });
  database_.footprint().addSpill(buffer_.size());
  run_.end += buffer_.size();
  buffer_.clear();
}

SpillFile::Run SpillFile::endRun() {
  flush();
  buffer_.shrink_to_fit();
  const Run run = run_;
  run_.begin = run_.end;
  return run;
}

bool SpillFile::Reader::next(kernel::Record& record) {
  if (taken_ == buffer_.size() && unread_.begin == unread_.end) return false;
  Header header;
  std::memcpy(&header, take(sizeof header), sizeof header);
  const char* bytes = take(static_cast<size_t>(header.keySize) + header.rowSize);
  record = {header.weight, {bytes, header.keySize}, {bytes + header.keySize, header.rowSize}};
  return true;
}

const char* SpillFile::Reader::take(size_t size) {
  if (buffer_.size() - taken_ < size) {
    buffer_.erase(0, taken_);
    taken_ = 0;
    const size_t held = buffer_.size();
    const size_t count = std::min<uint64_t>(std::max(size, kBufferBytes) - held, unread_.end - unread_.begin);
    if (held + count < size) throwIoError("use a temporary file", EIO);
    buffer_.resize(held + count);
    transferAll(pread, descriptor_, buffer_.data() + held, count, unread_.begin);
    unread_.begin += count;
  }
  taken_ += size;
  return buffer_.data() + taken_ - size;
}

}  // namespace domino::state
