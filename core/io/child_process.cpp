#include "core/io/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/base/error.h"
#include "core/io/errno_class.h"

namespace osmia::engine {
namespace {

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> asNullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string ChildProcess::Ending::toString() const {
  return signal != 0 ? fmt::format("was ended by signal {} ({})", signal, strsignal(signal))
                     : fmt::format("exited with status {}", status);
}

ChildProcess::ChildProcess(const Options& options) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [given, standard] :
       {std::pair(options.input, STDIN_FILENO), {options.output, STDOUT_FILENO}, {options.errors, STDERR_FILENO}}) {
    if (given >= 0) {
      posix_spawn_file_actions_adddup2(&actions, given, standard);
    } else {
      posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    }
  }
  std::vector<std::string> arguments = options.arguments;
  if (!options.workingFolder.empty()) {
#if __GLIBC_PREREQ(2, 29)
    posix_spawn_file_actions_addchdir_np(&actions, options.workingFolder.c_str());
#else
    // Red Hat 8 lacks that call. The folder and the program are the shell's arguments, so they stay text.
    arguments.insert(arguments.begin(), {"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")", options.workingFolder});
#endif
  }

  // Signals that this thread blocks or ignores would stay so.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> environment = environmentWith(options.environment);
  const int failure = posix_spawnp(&id_, arguments.front().c_str(), &actions, &attributes,
                                   asNullTerminated(arguments).data(), asNullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw SqlError(errorClassOfErrno(failure), "cannot start `{}`: {}", arguments.front(), std::strerror(failure));
}

ChildProcess::~ChildProcess() {
  kill();
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::optional<ChildProcess::Ending> ChildProcess::ending() const {
  siginfo_t info{};
  // In a host that ignores SIGCHLD, the system has reaped it, and how it ended is lost.
  if (waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return Ending();
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? Ending{.status = info.si_status} : Ending{.signal = info.si_status};
}

void ChildProcess::kill() const { ::kill(-id_, SIGKILL); }

}  // namespace osmia::engine
