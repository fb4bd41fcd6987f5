#include "cli/local/process.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "cli/local/temporary_folder.h"

namespace domino::local {

namespace {

/// The user and the group of that name on Linux.
constexpr id_t kNobody = 65534;

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environmentWith(const std::vector<std::string>& additions) {
  std::vector<std::string> variables = additions;
  for (char** entry = environ; *entry; ++entry) {
    std::string_view variable = *entry;
    std::string_view name = variable.substr(0, variable.find('=') + 1);
    bool replaced = false;
    for (const std::string& addition : additions) replaced |= addition.starts_with(name);
    if (!replaced) variables.emplace_back(variable);
  }
  return variables;
}

/// Runs between fork and exec, where nothing may allocate.
bool prepareChild(const ProcessOptions& options, pid_t parent) {
  sigset_t none;
  if (sigemptyset(&none) != 0 || sigprocmask(SIG_SETMASK, &none, nullptr) != 0 || setsid() < 0) return false;
  if (dup2(open(options.input.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0) return false;
  if (!options.output.empty()) {
    int output = open(options.output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0) return false;
  }
  if (options.unprivileged && geteuid() == 0) {
    if (chdir("/") != 0 || setgroups(0, nullptr) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0) {
      return false;
    }
  }
  // A change of user clears this setting, so it comes last.
  return prctl(PR_SET_PDEATHSIG, options.lastSignal) == 0 && getppid() == parent;
}

}  // namespace

Process::Process(std::vector<std::string> arguments, const ProcessOptions& options)
    : lastSignal_(options.lastSignal) {
  std::vector<std::string> variables = environmentWith(options.environment);
  std::vector<char*> argv = pointersTo(arguments);
  std::vector<char*> envp = pointersTo(variables);
  std::string complaint = "cannot run " + arguments.at(0) + "\n";
  pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;
  if (prepareChild(options, parent)) execvpe(argv[0], argv.data(), envp.data());
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, complaint.data(), complaint.size());
  _exit(127);
}

Process::~Process() {
  signal(lastSignal_);
  wait();
}

bool Process::isRunning() {
  reap(WNOHANG);
  return !status_;
}

void Process::signal(int number) {
  if (!status_) kill(pid_, number);
}

int Process::wait() {
  while (!status_) reap(0);
  return *status_;
}

void Process::reap(int flags) {
  if (status_) return;
  int status = 0;
  pid_t ended = waitpid(pid_, &status, flags);
  if (ended == pid_) status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (ended < 0 && errno != EINTR) status_ = -1;
}

Outcome run(std::vector<std::string> arguments, ProcessOptions options) {
  TemporaryFolder folder;
  options.output = folder.path() / "output";
  int status = Process(std::move(arguments), options).wait();
  return {status, readFile(options.output)};
}

void giveToUnprivileged(const std::string& path) {
  if (geteuid() == 0 && chown(path.c_str(), kNobody, kNobody) != 0) {
    throw std::system_error(errno, std::generic_category(), path);
  }
}

}  // namespace domino::local
