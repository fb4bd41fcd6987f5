#include <unistd.h>

#include <csignal>
#include <mutex>

#include "cli/commands.h"
#include "runtime/monitor/monitor.h"
#include "runtime/postgres/connect.h"
#include "runtime/service/service.h"
#include "runtime/system/logging.h"

namespace domino::cli {

int serve(ServeOptions options) {
  if (options.service.dataDirectory.empty()) throw UsageError("--data-dir is required");
  if (options.service.databases.empty()) options.service.databases.emplace_back();
  try {
    for (const std::string& conninfo : options.service.databases) pg::requireWellFormed(conninfo);
  } catch (const pg::Error& error) {
    throw UsageError(error.full());
  }
  logging::configure(options.logLevel);

  // A closed log or a file at its size limit is an error of one write, and no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // The service's threads inherit the mask, which leaves these signals to this one.
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGTERM, SIGINT, SIGUSR1}) sigaddset(&stops, number);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);

  std::once_flag first;
  std::optional<std::string> failure;
  {
    const service::Service service(options.service, [&](const std::string& reason) {
      std::call_once(first, [&] { failure = reason; });
      kill(getpid(), SIGUSR1);
    });
    std::optional<monitor::Monitor> monitor;
    try {
      if (!options.http.empty()) monitor.emplace(options.http, options.service.databases, service);
    } catch (const std::invalid_argument& error) {
      throw UsageError(error.what());
    }
    int received = 0;
    sigwait(&stops, &received);
    // A second Ctrl-C ends the process at once, which is as safe as any crash.
    sigdelset(&stops, SIGUSR1);
    sigdelset(&stops, SIGTERM);
    pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
  }
  if (failure) throw std::runtime_error(*failure);
  return kSuccess;
}

}  // namespace domino::cli
