#include "repl/signals.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace osmia::repl {
namespace {

std::atomic<Connection*> interruptible = nullptr;
std::atomic<bool> interrupted = false;

void onInterrupt(int) {
  interrupted = true;
  if (Connection* connection = interruptible) connection->cancel();
}

}  // namespace

void ignoreWriteSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

InterruptHandler::InterruptHandler(Connection& connection) {
  interruptible = &connection;
  struct sigaction withoutRestart = {};
  withoutRestart.sa_handler = onInterrupt;
  sigaction(SIGINT, &withoutRestart, nullptr);
}

InterruptHandler::~InterruptHandler() { interruptible = nullptr; }

bool isInterrupted() { return interrupted; }

void throwIfInterrupted() {
  if (interrupted) throw CancelledError("interrupted");
}

void forgetInterrupt() { interrupted = false; }

bool waitForInput() {
  // The signal may come just before poll(), or to another thread, so the wait has to end by itself too.
  constexpr int kMillisecondsBetweenLooks = 200;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  while (!interrupted && poll(&input, 1, kMillisecondsBetweenLooks) <= 0) continue;
  return !interrupted;
}

}  // namespace osmia::repl
