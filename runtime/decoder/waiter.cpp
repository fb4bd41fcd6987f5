#include "runtime/decoder/waiter.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace domino::decoder {

Waiter::Event::Event() : descriptor(eventfd(0, EFD_CLOEXEC)) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Waiter::Event::~Event() {
  close(descriptor);
}

Waiter::Waiter(const std::stop_token& stop)
    : stop_(stop), callback_(stop, [this] { eventfd_write(event_.descriptor, 1); }) {}

void Waiter::wait(std::chrono::nanoseconds timeout, int descriptor) const {
  constexpr int64_t kSecond = 1'000'000'000;
  int64_t nanoseconds = std::max<int64_t>(timeout.count(), 0);
  timespec time{nanoseconds / kSecond, nanoseconds % kSecond};
  pollfd descriptors[] = {{event_.descriptor, POLLIN, 0}, {descriptor, POLLIN, 0}};
  ppoll(descriptors, 2, &time, nullptr);
}

}  // namespace domino::decoder
