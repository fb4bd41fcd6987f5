// What `--http` serves: /metrics, /health, and a page at /. It only reads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/service/service.h"

namespace domino::monitor {

class Monitor {
 public:
  /// `address` is PORT, :PORT or HOST:PORT; without a host it is 127.0.0.1, and port 0 takes a free one.
  /// Throws std::invalid_argument for any other, and std::runtime_error if it cannot listen there.
  Monitor(const std::string& address, const std::vector<std::string>& databases,
          const service::Service& service);
  ~Monitor();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace domino::monitor
