#include "runtime/state/database.h"

#include <filesystem>

#include "runtime/state/disk.h"
#include "runtime/state/key_space.h"

namespace domino::state {
namespace {

/// It sorts before the keys of all stores. The first byte of its value is the version.
constexpr std::string_view kFormatKey = "format";
constexpr uint8_t kFormatVersion = 1;

std::string diskDirectory(const std::string& directory) {
  return directory + "/rocksdb";
}

void checkFormat(Disk& disk, const std::string& directory) {
  if (const auto format = disk.get(kFormatKey)) {
    if (format->empty()) throw Corruption("the stored state is damaged: it has no format version");
    const auto version = static_cast<uint8_t>(format->front());
    if (version <= kFormatVersion) return;
    throw std::runtime_error("the state in " + directory + " has format " + std::to_string(version) +
                             ", which needs a newer version of Domino");
  }
  Disk::Batch batch;
  batch.put(kFormatKey, std::string(1, kFormatVersion));
  disk.write(batch, Room::Claim::Release);
  disk.sync();
}

std::string makeDirectory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throwIoError("create " + path, error.value());
  return path;
}

}  // namespace

void throwIoError(const std::string& action, int error) {
  const std::string message = "cannot " + action + ": " + std::generic_category().message(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) throw NoRoom(message);
  throw IoError(message);
}

Database::Database(const std::string& directory, size_t memoryBudget)
    : memory_(std::make_shared<MemoryBudget>(memoryBudget / 2)),
      spillDirectory_(makeDirectory(directory + "/spill")),
      disk_(std::make_shared<Disk>(diskDirectory(directory), memoryBudget * 2 / 5)),
      footprint_(disk_->room()) {
  checkFormat(*disk_, directory);
}

Database::Database(const Database* whole)
    : memory_(whole->memory_),
      spillDirectory_(whole->spillDirectory_),
      disk_(whole->disk_),
      footprint_(disk_->room()) {}

Database Database::account() {
  return Database(this);
}

Database::~Database() = default;

void Database::destroy(const std::string& directory) {
  std::error_code error;
  std::filesystem::remove_all(diskDirectory(directory), error);
  if (error) throw IoError("cannot remove " + diskDirectory(directory) + ": " + error.message());
}

std::vector<std::string> Database::stores() {
  return KeySpace::list(*disk_);
}

void Database::drop(std::string_view id) {
  KeySpace::drop(*disk_, id);
}

void Database::copy(std::string_view from, std::string_view to, const std::function<void()>& poll) {
  KeySpace::copy(*disk_, from, to, poll);
}

uint64_t Database::freeBytes() const {
  return disk_->room().space().free;
}

void Database::sync() {
  disk_->sync();
}

}  // namespace domino::state
