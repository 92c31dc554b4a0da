#include "repl/output/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "repl/output/display_text.h"

namespace osmia::repl {

ProgressBar::ProgressBar(const Connection& connection)
    : connection_(connection), thread_([this] { drawUntilDone(); }) {}

ProgressBar::~ProgressBar() {
  {
    const std::unique_lock lock = makeWay();
    isDone_ = true;
  }
  done_.notify_one();
  thread_.join();
}

std::unique_lock<std::mutex> ProgressBar::makeWay() {
  constexpr size_t kEchoedInterrupt = 2;  // The terminal prints ^C after the bar.
  std::unique_lock lock(mutex_);
  if (drawnWidth_ > 0) std::fputs(("\r" + repeat(" ", drawnWidth_ + kEchoedInterrupt) + "\r").c_str(), stderr);
  drawnWidth_ = 0;
  quietSince_ = std::chrono::steady_clock::now();
  return lock;
}

void ProgressBar::drawUntilDone() {
  constexpr double kSecondsBeforeShown = 0.5;
  std::unique_lock lock(mutex_);
  while (!done_.wait_for(lock, std::chrono::milliseconds(100), [&] { return isDone_; })) {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - quietSince_).count();
    if (seconds >= kSecondsBeforeShown) draw(seconds);
  }
}

void ProgressBar::draw(double seconds) {
  constexpr size_t kLongestBar = 40;
  constexpr size_t kRoomForNumbers = 20;
  const Screen screen = screenOf(STDERR_FILENO);
  if (screen.width.value_or(0) <= kRoomForNumbers) return;
  const size_t length = std::min(kLongestBar, *screen.width - kRoomForNumbers);
  const double fraction = std::clamp(connection_.progress(), 0.0, 1.0);
  const auto filled = static_cast<size_t>(fraction * static_cast<double>(length));
  const std::string numbers = fmt::format(" {:3}% {:.1f} s", static_cast<int>(fraction * 100), seconds);
  const std::string bar =
      paint(repeat("█", filled), Colour::Cyan, screen) + paint(repeat("░", length - filled), Colour::Dim, screen);
  std::fputs(("\r" + bar + numbers).c_str(), stderr);
  drawnWidth_ = length + numbers.size();
}

}  // namespace osmia::repl
