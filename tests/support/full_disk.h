#pragma once

#include <sys/resource.h>

#include <csignal>
#include <cstdint>

namespace domino::testing {

/// While it lasts, this process's writes past a size fail in every file, part way as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(uint64_t fileSize) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &limit_);
    rlimit lower{fileSize, limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  FullDisk(const FullDisk&) = delete;
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &limit_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit limit_{};
};

}  // namespace domino::testing
