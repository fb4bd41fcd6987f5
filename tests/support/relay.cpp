#include "tests/support/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <list>
#include <system_error>

namespace domino::testing {
namespace {

/// The message CommandComplete, with its length; and the column that a sink's implicit transaction returns.
constexpr std::string_view kSinkReply = "set_config";
constexpr std::string_view kCommitted("C\0\0\0\13COMMIT\0", 12);
/// The starts of two messages, up to their pid; and a parameter of the startup message.
constexpr std::string_view kBackendKeyData("K\0\0\0\14", 5);
constexpr std::string_view kCancelRequest("\0\0\0\20\4\322\26\56", 8);
constexpr std::string_view kReplication("replication\0database", 20);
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

/// One connection. A thread for each direction shares it.
struct Relay::Link {
  int number;
  int client;
  int server;
  std::atomic<bool> hasStarted = false;
  std::atomic<bool> isReplication = false;
  std::atomic<bool> isDoomed = false;
};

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

void Relay::silence(Silence which) {
  (which == Silence::Replication ? replicationSilentBelow_ : silentBelow_) =
      which == Silence::All ? std::numeric_limits<int>::max() : links_.load();
}

void Relay::endSilence() {
  silentBelow_ = 0;
  replicationSilentBelow_ = 0;
}

void Relay::beforeEachReply(std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  beforeReply_ = std::move(action);
}

void Relay::run() {
  std::list<std::jthread> links;
  while (!stopping_) {
    if (!isReadable(listener_)) continue;
    const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    const int server = openSocket(server_, connect);
    links.emplace_back([this, client, server, number = links_++] {
      Link link{.number = number, .client = client, .server = server};
      std::thread replies([&] { carry(link, true); });
      carry(link, false);
      replies.join();
      close(client);
      close(server);
    });
  }
}

void Relay::carry(Link& link, bool isReply) {
  while (link.server >= 0 && !isSilent(link) && pass(link, isReply)) {
  }
  while (isSilent(link) && !stopping_) poll(nullptr, 0, kPollMilliseconds);
  shutdown(link.client, SHUT_RDWR);
  shutdown(link.server, SHUT_RDWR);
}

bool Relay::isSilent(const Link& link) const {
  return link.number < silentBelow_ || (link.isReplication && link.number < replicationSilentBelow_);
}

void Relay::readStartup(Link& link, bool isReply, std::span<char> bytes) const {
  const std::string_view text(bytes.data(), bytes.size());
  if (!isReply && text.find(kReplication) != std::string_view::npos) link.isReplication = true;
  const std::string_view beforePid = isReply ? kBackendKeyData : kCancelRequest;
  const size_t found = text.find(beforePid);
  if (found == std::string_view::npos || found + beforePid.size() == text.size()) return;
  link.hasStarted = true;
  // No real pid has this bit, and flipping it again in a cancel request gives the real one back.
  if (disguisesPids_) bytes[found + beforePid.size()] ^= 0x40;
}

bool Relay::pass(Link& link, bool isReply) {
  const int from = isReply ? link.server : link.client;
  const int to = isReply ? link.client : link.server;
  if (!isReadable(from)) return !stopping_;
  std::array<char, 1 << 16> buffer;
  const ssize_t size = read(from, buffer.data(), buffer.size());
  if (size <= 0 || isSilent(link)) return false;
  if (!link.hasStarted) readStartup(link, isReply, std::span(buffer).first(size));
  if (isReply && !link.isReplication) {
    const std::lock_guard lock(mutex_);
    if (beforeReply_) beforeReply_();
  }
  const std::string_view bytes(buffer.data(), size);
  const bool commits =
      bytes.find(kCommitted) != std::string_view::npos || bytes.find(kSinkReply) != std::string_view::npos;
  if (!isReply && bytes.find("drop_stream") != std::string_view::npos && awaitsDrop_.exchange(false))
    link.isDoomed = true;
  const bool endsDoomed = link.isDoomed && bytes.find(kCommitted) != std::string_view::npos;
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
