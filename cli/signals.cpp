#include "cli/signals.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <system_error>

namespace domino::cli {

Signals::Signals() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (event_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  sigemptyset(&caught_);
  sigaddset(&caught_, SIGINT);
  sigaddset(&caught_, SIGTERM);
  // A blocked signal is received even if it is ignored, which would defeat nohup.
  struct sigaction hangUp{};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN) sigaddset(&caught_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &caught_, &previousMask_);
  receiver_ = std::thread(&Signals::receive, this);
}

Signals::~Signals() {
  closing_ = true;
  pthread_kill(receiver_.native_handle(), SIGINT);
  receiver_.join();
  pthread_sigmask(SIG_SETMASK, &previousMask_, nullptr);
  close(event_);
}

void Signals::receive() {
  for (int number = 0; sigwait(&caught_, &number) == 0 && !closing_;) {
    const std::lock_guard lock(mutex_);
    (number == SIGINT ? interrupted_ : mustEnd_) = true;
    eventfd_write(event_, 1);
    if (action_) action_();
  }
}

void Signals::clear() {
  const std::lock_guard lock(mutex_);
  interrupted_ = false;
  eventfd_t count = 0;
  if (!mustEnd_) eventfd_read(event_, &count);
}

bool Signals::sleep(std::chrono::microseconds time) const {
  pollfd event{event_, POLLIN, 0};
  const timespec timeout{time.count() / 1'000'000, time.count() % 1'000'000 * 1000};
  ppoll(&event, 1, &timeout, nullptr);
  return !interrupted();
}

bool Signals::awaitInput(int descriptor) const {
  pollfd descriptors[] = {{descriptor, POLLIN, 0}, {event_, POLLIN, 0}};
  while (poll(descriptors, 2, -1) < 0 && errno == EINTR) {
  }
  return !interrupted();
}

void Signals::onInterrupt(std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  action_ = std::move(action);
}

}  // namespace domino::cli
