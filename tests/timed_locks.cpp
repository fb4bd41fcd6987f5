// Linked into every program under the thread sanitizer. That of g++ 12 does not see the call by which
// std::timed_mutex waits, and would report races on all that such a mutex guards. It does see the older call.
#include <pthread.h>

#include <ctime>

// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline) noexcept {
  constexpr long kSecond = 1'000'000'000;
  timespec now{}, wall{};
  clock_gettime(clock, &now);
  clock_gettime(CLOCK_REALTIME, &wall);
  const long until = (wall.tv_sec + deadline->tv_sec - now.tv_sec) * kSecond + wall.tv_nsec +
                     deadline->tv_nsec - now.tv_nsec;
  const timespec wallDeadline{until / kSecond, until % kSecond};
  return pthread_mutex_timedlock(mutex, &wallDeadline);
}
