// What a service shows with --http.
#pragma once

#include <string>

#include "tests/support/service.h"

namespace domino::testing {

class Page {
 public:
  /// Restarts the service, with a loopback port of its own.
  explicit Page(Service& service);

  /// The reply's headers and body; empty while nothing listens.
  std::string get(const std::string& route) const;
  [[nodiscard]] bool comesToShow(const std::string& route, const std::string& text) const;

 private:
  int port_;
};

}  // namespace domino::testing
