#include "tests/faults/page.h"

#include <fmt/core.h>
#include <httplib.h>

#include "tests/cli/free_port.h"
#include "tests/support/wait.h"

namespace domino::testing {

Page::Page(Service& service) : port_(freePort()) {
  service.setFlags({"--http", std::to_string(port_)});
  service.restart();
}

std::string Page::get(const std::string& route) const {
  httplib::Client client("127.0.0.1", port_);
  client.set_read_timeout(kPatience);
  const httplib::Result reply = client.Get(route);
  if (!reply) return "";
  std::string text;
  for (const auto& [name, value] : reply->headers) text += fmt::format("{}: {}\n", name, value);
  return text + reply->body;
}

bool Page::comesToShow(const std::string& route, const std::string& text) const {
  return waitUntil([&] { return get(route).find(text) != std::string::npos; });
}

}  // namespace domino::testing
