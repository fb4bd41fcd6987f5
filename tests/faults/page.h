// What a service shows with --http.
#pragma once

#include <array>
#include <string>

#include "tests/cli/free_port.h"
#include "tests/support/service.h"
#include "tests/support/wait.h"

namespace domino::testing {

class Page {
 public:
  /// Restarts the service, with a loopback port of its own.
  explicit Page(Service& service) {
    service.setFlags({"--http", std::to_string(port_)});
    service.restart();
  }

  /// The whole reply; empty while nothing listens.
  std::string get(const std::string& route) const {
    const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const std::string request = "GET " + route + " HTTP/1.0\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n";
    std::string reply;
    if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 &&
        send(descriptor, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
      std::array<char, 4096> buffer;
      for (ssize_t size = 0; (size = read(descriptor, buffer.data(), buffer.size())) > 0;)
        reply.append(buffer.data(), size);
    }
    close(descriptor);
    return reply;
  }

  [[nodiscard]] bool comesToShow(const std::string& route, const std::string& text) const {
    return waitUntil([&] { return get(route).find(text) != std::string::npos; });
  }

 private:
  int port_ = freePort();
};

}  // namespace domino::testing
