#include "codegen/object_cache.h"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <chrono>
#include <fstream>
#include <iterator>

namespace domino::codegen {

namespace fs = std::filesystem;

namespace {

constexpr char kVersion = 1;
constexpr size_t kHeaderSize = 1 + sizeof(uint64_t);
constexpr std::chrono::days kLifetime{30};
constexpr const char* kExtension = ".code";

std::string headerOf(const std::string& key, std::string_view object) {
  const uint64_t checksum =
      XXH3_64bits_withSeed(object.data(), object.size(), XXH3_64bits(key.data(), key.size()));
  return kVersion + std::string(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

}  // namespace

ObjectCache::ObjectCache(fs::path directory) : directory_(std::move(directory)) {
  if (directory_.empty()) return;
  std::error_code error;
  fs::create_directories(directory_, error);
  const auto oldest = fs::file_time_type::clock::now() - kLifetime;
  for (fs::directory_iterator entry(directory_, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->path().extension() == kExtension && entry->last_write_time(error) < oldest) {
      fs::remove(entry->path(), error);
    }
  }
}

std::string ObjectCache::keyOf(std::string_view source) {
  const XXH128_hash_t hash = XXH3_128bits(source.data(), source.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> ObjectCache::find(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  const fs::path path = directory_ / (key + kExtension);
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || size <= kHeaderSize) return std::nullopt;

  std::string entry(size, '\0');
  std::ifstream(path, std::ios::binary).read(entry.data(), std::ssize(entry));
  std::string object = entry.substr(kHeaderSize);
  if (!entry.starts_with(headerOf(key, object))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return object;
}

void ObjectCache::keep(const std::string& key, std::string_view object) const {
  if (directory_.empty()) return;
  const fs::path draft = directory_ / fmt::format("{}.{}{}", key, gettid(), kExtension);
  std::ofstream file(draft, std::ios::binary);
  file << headerOf(key, object) << object;
  file.close();
  std::error_code error;
  if (file) fs::rename(draft, directory_ / (key + kExtension), error);
  if (!file || error) fs::remove(draft, error);
}

}  // namespace domino::codegen
