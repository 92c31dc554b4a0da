#include "repl/output/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "repl/output/display_text.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

std::string_view environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void printMessage(std::string_view label, Colour colour, std::string_view message) {
  const Screen screen = screenOf(STDERR_FILENO);
  const std::string line = paint(label, colour, screen) + paint(showControls(message, "\t\n"), Colour::Plain, screen);
  std::fputs((line + '\n').c_str(), stderr);
}

}  // namespace

Screen screenOf(int descriptor) {
  constexpr size_t kUsualWidth = 80;
  winsize size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
  return {.width = size.ws_col > 0 ? size.ws_col : kUsualWidth,
          .hasColour = environmentVariable("NO_COLOR").empty() && environmentVariable("TERM") != "dumb"};
}

Output::Output(const std::string& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)), name_("`" + path + "`") {
  if (descriptor_ < 0) throw Error(fmt::format("cannot write to `{}`: {}", path, std::strerror(errno)));
}

Output::~Output() {
  if (descriptor_ != STDOUT_FILENO) close(descriptor_);
}

void Output::write(std::string_view text) const {
  while (!text.empty()) {
    throwIfInterrupted();
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = descriptor_, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (errno == EPIPE && descriptor_ == STDOUT_FILENO) {
      throw ClosedPipe();
    } else if (errno != EINTR) {
      throw Error(fmt::format("cannot write to {}: {}", name_, std::strerror(errno)));
    }
  }
}

bool Output::isRegularFile() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

void printError(std::string_view message) { printMessage("Error: ", Colour::Red, message); }
void printWarning(std::string_view message) { printMessage("Warning: ", Colour::Yellow, message); }
void printNote(std::string_view message) { printMessage("", Colour::Plain, message); }

}  // namespace osmia::repl
