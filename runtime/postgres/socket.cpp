#include "runtime/postgres/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

namespace domino::pg {

Socket::Socket(int descriptor) : descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot duplicate a socket");
}

Socket::~Socket() {
  close(descriptor_);
}

void Socket::cut() const {
  shutdown(descriptor_, SHUT_RDWR);
}

bool Socket::hasMovedWithin(std::chrono::milliseconds time) const {
  tcp_info tcp{};
  socklen_t size = sizeof tcp;
  if (getsockopt(descriptor_, IPPROTO_TCP, TCP_INFO, &tcp, &size) != 0) return false;
  const bool isSending = tcp.tcpi_unacked > 1 && tcp.tcpi_last_ack_recv < time.count();
  return isSending || tcp.tcpi_last_data_recv < time.count();
}

void Sockets::add(const std::shared_ptr<Socket>& socket) {
  const std::lock_guard lock(mutex_);
  if (isCut_) socket->cut();
  std::erase_if(sockets_, [](const std::weak_ptr<Socket>& one) { return one.expired(); });
  sockets_.push_back(socket);
}

std::vector<std::shared_ptr<Socket>> Sockets::list() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Socket>> open;
  for (const std::weak_ptr<Socket>& one : sockets_) {
    if (std::shared_ptr<Socket> socket = one.lock()) open.push_back(std::move(socket));
  }
  return open;
}

void Sockets::cutAll() {
  {
    const std::lock_guard lock(mutex_);
    isCut_ = true;
  }
  for (const std::shared_ptr<Socket>& socket : list()) socket->cut();
}

}  // namespace domino::pg
