#include "runtime/stream/lifecycle/mailbox.h"

#include <algorithm>

#include "runtime/system/retry.h"

namespace domino::stream {
namespace {

using namespace command;

template <typename... Kinds>
bool isOneOf(const Mailbox::Message& message) {
  return (std::holds_alternative<Kinds>(message.command) || ...);
}

bool interrupts(const Mailbox::Message& message) {
  return isOneOf<Pause, Suspend, Retire>(message);
}

}  // namespace

std::future<Reply> Mailbox::send(Command command) {
  Message message{.command = std::move(command), .due = Clock::now(), .sequence = ++sent_};
  std::future<Reply> reply = message.reply.get_future();
  putBack(std::move(message));
  wake_();
  return reply;
}

void Mailbox::putBack(Message message) {
  const std::lock_guard lock(mutex_);
  if (isClosed_) return message.reply.set_exception(std::make_exception_ptr(Interrupted()));
  messages_.push_back(std::move(message));
  noteInterrupters();
}

void Mailbox::unsuspend() {
  {
    const std::lock_guard lock(mutex_);
    --suspensions_;
  }
  wake_();
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  isClosed_ = true;
  for (Message& message : messages_) message.reply.set_exception(std::make_exception_ptr(Interrupted()));
  messages_.clear();
}

bool Mailbox::shouldInterrupt() const {
  const Clock::time_point time = interruptAt_;
  return time != Clock::time_point::max() && time < Clock::now();
}

bool Mailbox::isSuspended() const {
  const std::lock_guard lock(mutex_);
  return suspensions_ > 0 || isClosed_;
}

bool Mailbox::hasRetries() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(messages_, [](const Message& message) { return message.attempts > 0; });
}

bool Mailbox::mayTake(const Message& message) const {
  // A Pause that must wait for a lock would otherwise undo a later Resume.
  if (isOneOf<Resume>(message) && std::ranges::any_of(messages_, isOneOf<Pause>)) return false;
  return suspensions_ == 0 || isOneOf<Suspend, Settle, Retire, DropState, Explain>(message);
}

std::optional<Mailbox::Message> Mailbox::take(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  const auto isReady = [&](const Message& message) { return message.due <= now && mayTake(message); };
  auto found = std::ranges::find_if(
      messages_, [&](const Message& message) { return interrupts(message) && isReady(message); });
  if (found == messages_.end()) found = std::ranges::find_if(messages_, isReady);
  if (found == messages_.end()) return std::nullopt;
  Message message = std::move(*found);
  messages_.erase(found);
  if (isOneOf<Pause>(message)) cancelBefore(message);
  suspensions_ += isOneOf<Suspend>(message);
  noteInterrupters();
  return message;
}

std::optional<Clock::time_point> Mailbox::nextDue() const {
  const std::lock_guard lock(mutex_);
  std::optional<Clock::time_point> first;
  for (const Message& message : messages_) {
    if (mayTake(message)) first = std::min(first.value_or(message.due), message.due);
  }
  return first;
}

void Mailbox::cancelBefore(const Message& pause) {
  messages_.remove_if([&](Message& message) {
    if (message.sequence > pause.sequence) return false;
    if (!isOneOf<Resume>(message) && !(isOneOf<Refresh>(message) && message.wasHanging)) return false;
    message.reply.set_exception(
        std::make_exception_ptr(pg::Error("a later PAUSE has cancelled it", "55000")));
    return true;
  });
}

void Mailbox::noteInterrupters() {
  Clock::time_point first = Clock::time_point::max();
  for (const Message& message : messages_) {
    if (interrupts(message)) first = std::min(first, message.due + kPatience);
  }
  interruptAt_ = first;
}

}  // namespace domino::stream
