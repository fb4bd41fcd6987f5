// Replaces gettimeofday, from which PostgreSQL takes every timestamp. The server calls that in signal
// handlers, where libfaketime, which reads its file at each call, is not safe.
#include "tests/support/set_clock/set_clock.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

namespace {

using domino::testing::ClockRule;

const ClockRule* mapRule() {
  const char* path = std::getenv(ClockRule::kFileVariable);
  const int file = path != nullptr ? open(path, O_RDONLY) : -1;
  const void* rule = mmap(nullptr, sizeof(ClockRule), PROT_READ, MAP_SHARED, file, 0);
  if (rule == MAP_FAILED) std::abort();
  close(file);
  return static_cast<const ClockRule*>(rule);
}

const ClockRule* const kRule = mapRule();

}  // namespace

extern "C" int gettimeofday(timeval* tv, void*) noexcept {
  constexpr int64_t kSecond = 1'000'000;
  timespec real{};
  clock_gettime(CLOCK_REALTIME, &real);
  int64_t now = kRule->standstill;
  if (now == 0) now = real.tv_sec * kSecond + real.tv_nsec / 1000 + kRule->offset;
  *tv = {now / kSecond, now % kSecond};
  return 0;
}
