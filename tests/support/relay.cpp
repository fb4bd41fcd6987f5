#include "tests/support/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <list>
#include <system_error>

namespace domino::testing {
namespace {

/// The message CommandComplete, with its length; and the column that a sink's implicit transaction returns.
constexpr std::string_view kSinkReply = "set_config";
constexpr std::string_view kCommitted("C\0\0\0\13COMMIT\0", 12);
constexpr int kPollMilliseconds = 20;

/// Gives -1 if `attach`, which is bind or connect, fails.
int openSocket(const std::filesystem::path& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  (folder / ".s.PGSQL.5432").string().copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0)
    return descriptor;
  close(descriptor);
  return -1;
}

bool isReadable(int descriptor) {
  pollfd request{descriptor, POLLIN, 0};
  return poll(&request, 1, kPollMilliseconds) > 0;
}

}  // namespace

Relay::Relay(const std::filesystem::path& serverSocketDirectory)
    : server_(serverSocketDirectory), listener_(openSocket(folder_.path(), bind)) {
  if (listener_ < 0 || listen(listener_, SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category());
  thread_ = std::thread([this] { run(); });
}

Relay::~Relay() {
  stopping_ = true;
  thread_.join();
  close(listener_);
}

std::string Relay::conninfo(const std::string& database) const {
  return "host=" + folder_.path().string() + " port=5432 user=postgres dbname=" + database;
}

void Relay::run() {
  std::list<std::jthread> links;
  while (!stopping_) {
    if (!isReadable(listener_)) continue;
    const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    const int server = openSocket(server_, connect);
    links.emplace_back([this, client, server] {
      std::atomic<bool> isDoomed = false;
      const auto carry = [&](int from, int to) {
        while (server >= 0 && pass(from, to, from == server, isDoomed)) {
        }
        shutdown(client, SHUT_RDWR);
        shutdown(server, SHUT_RDWR);
      };
      std::thread replies(carry, server, client);
      carry(client, server);
      replies.join();
      close(client);
      close(server);
    });
  }
}

bool Relay::pass(int from, int to, bool isReply, std::atomic<bool>& isDoomed) {
  if (!isReadable(from)) return !stopping_;
  std::array<char, 1 << 16> buffer;
  const ssize_t size = read(from, buffer.data(), buffer.size());
  if (size <= 0) return false;
  const std::string_view bytes(buffer.data(), size);
  const bool commits =
      bytes.find(kCommitted) != std::string_view::npos || bytes.find(kSinkReply) != std::string_view::npos;
  if (!isReply && bytes.find("drop_stream") != std::string_view::npos && awaitsDrop_.exchange(false))
    isDoomed = true;
  const bool endsDoomed = isDoomed && bytes.find(kCommitted) != std::string_view::npos;
  if (isReply && (endsDoomed || (commits && armed_.exchange(false)))) {
    ++cuts_;
    return false;
  }
  if (send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) != size) return false;
  const bool isFatal = !isReply && bytes.find(kFatalTwice) != bytes.rfind(kFatalTwice);
  cuts_ += isFatal;
  return !isFatal;
}

}  // namespace domino::testing
