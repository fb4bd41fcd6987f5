// Text that begins with its format's version, and files of it that are replaced whole.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace domino {

/// Stored data that a later release wrote. Nothing may overwrite it.
struct NewerFormat : std::runtime_error {
  using runtime_error::runtime_error;
};

std::string withVersion(int version, std::string_view text);
/// What follows the version; nothing if there is none. Throws NewerFormat, naming `what`, above `version`.
std::optional<std::string> afterVersion(int version, std::string_view stored, std::string_view what);

/// Nothing if the file is missing or damaged.
std::optional<std::string> readVersionedFile(const std::filesystem::path& path, int version);
/// Atomic and durable. Throws std::system_error.
void writeVersionedFile(const std::filesystem::path& path, int version, std::string_view text);

}  // namespace domino
