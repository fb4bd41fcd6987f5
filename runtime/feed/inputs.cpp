#include "runtime/feed/inputs.h"

#include <algorithm>

#include "runtime/feed/position.h"

namespace domino::feed {

Inputs::Inputs(const std::vector<Feed*>& feeds, const std::function<void()>& wake) {
  for (Feed* feed : feeds) inputs_.emplace_back(*feed, wake);
}

Position Inputs::each(const std::function<Lsn(const Input&)>& place) const {
  Position position;
  for (const Input& input : inputs_) position[input.feed.source()] = place(input);
  return position;
}

Position Inputs::logBegin() const {
  return each([](const Input& input) { return input.feed.log().begin(); });
}

Position Inputs::end() const {
  return each([](const Input& input) { return input.feed.end(); });
}

Position Inputs::awaitPresent(const std::function<void()>& poll) {
  return each([&](const Input& input) { return input.feed.awaitPresent(poll); });
}

bool Inputs::isBacklogged() const {
  return std::ranges::any_of(inputs_, [](const Input& input) { return input.feed.isBacklogged(); });
}

bool Inputs::couldTrimPast(const Position& position) const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    return input.feed.couldTrimPast(placeIn(position, input.feed.source()));
  });
}

uint64_t Inputs::logBytes() const {
  uint64_t bytes = 0;
  for (const Input& input : inputs_) bytes += input.feed.log().size();
  return bytes;
}

Position Inputs::reached() const {
  return each([](const Input& input) { return input.subscription.reached(); });
}

bool Inputs::isCaughtUp() const {
  return std::ranges::all_of(inputs_, [](const Input& input) { return input.subscription.isCaughtUp(); });
}

void Inputs::stand(const Position& position) {
  for (Input& input : inputs_) input.subscription.stand(placeIn(position, input.feed.source()));
}

void Inputs::pin(const Position& position) {
  for (Input& input : inputs_)
    input.subscription.pin(position.empty() ? std::nullopt
                                            : std::optional(placeIn(position, input.feed.source())));
}

void Inputs::holdSlots(bool hold) {
  for (Input& input : inputs_) input.subscription.holdSlot(hold);
}

}  // namespace domino::feed
