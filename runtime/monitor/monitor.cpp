#include "runtime/monitor/monitor.h"

#include <fmt/format.h>
#include <httplib.h>

#include <list>
#include <regex>
#include <set>

#include "ir/print.h"
#include "runtime/monitor/metrics.h"
#include "runtime/monitor/sampler.h"
#include "runtime/system/logging.h"

namespace domino::embedded {
extern const std::string_view pageHtml;
extern const std::string_view pageScript;
extern const std::string_view pageStyle;
extern const std::string_view layoutLibrary;
}  // namespace domino::embedded

namespace domino::monitor {
namespace {

using httplib::Request;
using httplib::Response;
using nlohmann::json;

constexpr int kThreads = 4;

struct Address {
  std::string host;
  int port;
};

Address parseAddress(const std::string& text) {
  std::smatch parts;
  const std::regex form(R"((?:(?:\[([^\]]+)\]|([^:\[\]]*)):)?(\d{1,5}))");
  if (text.size() > 300 || !std::regex_match(text, parts, form) || std::stoi(parts[3]) > 65535) {
    throw std::invalid_argument(fmt::format("--http takes PORT or HOST:PORT, not \"{}\"", text));
  }
  const std::string host = parts[1].str() + parts[2].str();
  return {host.empty() ? "127.0.0.1" : host, std::stoi(parts[3])};
}

bool isLoopback(const std::string& host) {
  static const std::regex form(R"((localhost|127(\.\d+){3}|::1|\[::1\])(:\d+)?)");
  return host.size() < 100 && std::regex_match(host, form);
}

void answerHealth(const json& databases, Response& response) {
  std::string faults;
  for (const json& database : databases) {
    if (database.value("serving", false) || database.value("disconnected", false)) continue;
    faults += fmt::format("{}{}: {}\n", database.value("database", "a database"),
                          database.contains("server") ? " on " + database.value("server", "") : "",
                          database.value("error", "not served"));
  }
  response.status = faults.empty() ? 200 : 503;
  response.set_content(faults.empty() ? "ok\n" : faults, "text/plain; charset=utf-8");
}

void answer(const json& body, Response& response) {
  response.set_content(body.dump(-1, ' ', false, json::error_handler_t::replace), "application/json");
}

json describe(const stream::Profile& profile) {
  json lines = json::array();
  for (const auto& [depth, work, state, id] : ir::outline(profile.plan)) {
    json& line = lines.emplace_back(json{{"depth", depth}, {"work", work}, {"state", state}});
    if (id && profile.sharing.contains(*id)) line["sharing"] = profile.sharing.at(*id);
    if (!id || profile.figures.empty()) continue;
    const auto& [rows, bytes, seconds] = profile.figures.at(*id);
    line.update({{"bytes", bytes}, {"seconds", seconds}});
    if (rows) line["rows"] = *rows;
  }
  return lines;
}

}  // namespace

struct Monitor::State {
  void serveText(const std::string& path, std::string_view text, const std::string& type) {
    server.Get(path, [=](const Request&, Response& response) {
      response.set_content(text.data(), text.size(), type + "; charset=utf-8");
    });
  }

  json present(bool withDetail) const {
    json all = json::array();
    for (const Sampler& sampler : samplers) all.push_back(sampler.latest(withDetail));
    // Databases of one name are told apart by their servers, or else by their places among the flags.
    std::set<std::pair<json, std::string>> taken;
    for (size_t place = 0; const Sampler& sampler : samplers) {
      json& database = all[place++];
      const json name = database["database"];
      if (std::ranges::count(all, name, [](const json& other) { return other["database"]; }) == 1) continue;
      const bool isFirst = taken.emplace(name, sampler.server()).second;
      database["server"] = isFirst ? sampler.server() : fmt::format("{}#{}", sampler.server(), place);
    }
    return all;
  }

  std::list<Sampler> samplers;
  httplib::Server server;
  std::atomic<bool> hasEnded = false;
  std::jthread thread;
};

Monitor::Monitor(const std::string& address, const std::vector<std::string>& databases,
                 const service::Service& service)
    : state_(std::make_unique<State>()) {
  auto [host, port] = parseAddress(address);
  State& state = *state_;
  httplib::Server& server = state.server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(2).set_payload_max_length(0);
  // The library's own options would let two services share a port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  // A web page can point a name of its own at the loopback address, and would then read the definitions.
  server.set_pre_routing_handler([isPrivate = isLoopback(host)](const Request& request, Response& response) {
    if (!isPrivate || !request.has_header("Host") || isLoopback(request.get_header_value("Host"))) {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    response.status = 403;
    response.set_content("Ask for this as localhost or 127.0.0.1.\n", "text/plain");
    return httplib::Server::HandlerResponse::Handled;
  });
  state.serveText("/", embedded::pageHtml, "text/html");
  state.serveText("/page.js", embedded::pageScript, "text/javascript");
  state.serveText("/dagre.js", embedded::layoutLibrary, "text/javascript");
  state.serveText("/page.css", embedded::pageStyle, "text/css");
  server.Get("/state.json",
             [&state](const Request&, Response& response) { answer(state.present(true), response); });
  server.Get(R"(/plans/(\d{1,6})/(\d{1,18})\.json)", [&service](const Request& request, Response& response) {
    try {
      answer(
          describe(service.profile(std::stoul(request.matches[1]), std::stoll(request.matches[2])).value()),
          response);
    } catch (const std::exception&) {
      response.status = 404;
    }
  });
  server.Get("/metrics", [&state](const Request&, Response& response) {
    response.set_content(formatMetrics(state.present(false)), "text/plain; version=0.0.4; charset=utf-8");
  });
  server.Get("/health",
             [&state](const Request&, Response& response) { answerHealth(state.present(false), response); });

  if (port == 0 ? (port = server.bind_to_any_port(host)) < 0 : !server.bind_to_port(host, port)) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", address, std::strerror(errno)));
  }
  for (const std::string& conninfo : databases) state.samplers.emplace_back(conninfo);
  state.thread = std::jthread([&state] {
    state.server.listen_after_bind();
    state.hasEnded = true;
  });
  const bool isIpv6 = host.find(':') != std::string::npos;
  logging::info(fmt::format("listening on http://{}:{}/", isIpv6 ? "[" + host + "]" : host, port));
}

Monitor::~Monitor() {
  // A server that has not begun to listen ignores stop().
  while (!state_->server.is_running() && !state_->hasEnded) std::this_thread::yield();
  state_->server.stop();
}

}  // namespace domino::monitor
