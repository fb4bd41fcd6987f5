// Child processes. Each has a session of its own, so that no signal from our terminal reaches it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace domino::local {

struct ProcessOptions {
  std::string output;                    ///< A file that gets stdout and stderr appended; else they are ours.
  std::string input = "/dev/null";       ///< Its stdin. A free terminal becomes its controlling one.
  std::vector<std::string> environment;  ///< NAME=VALUE, beside our own.
  bool unprivileged = false;             ///< If we are root, it runs as `nobody`, in `/`.
  int lastSignal = SIGKILL;              ///< Ends it when the Process goes, or the thread that made it.
};

class Process {
 public:
  /// The first argument is the program, which is looked for in PATH.
  explicit Process(std::vector<std::string> arguments, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool isRunning();
  void signal(int number);
  /// The exit status, or 128 plus the signal that ended it.
  int wait();

 private:
  void reap(int flags);

  pid_t pid_;
  int lastSignal_;
  std::optional<int> status_;
};

struct Outcome {
  int status;
  std::string output;  ///< Both stdout and stderr.
};

/// Runs a program to its end.
Outcome run(std::vector<std::string> arguments, ProcessOptions options = {});

/// Gives a file or folder to the user of unprivileged processes.
void giveToUnprivileged(const std::string& path);

}  // namespace domino::local
