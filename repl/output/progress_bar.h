#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "osmia/osmia.h"

namespace osmia::repl {

/// While it lives, shows the connection's progress on standard error, which must be a terminal, whenever half a second
/// passes with nothing else written there.
class ProgressBar {
 public:
  explicit ProgressBar(const Connection& connection);
  ~ProgressBar();

  /// Clears the line for other text. No bar is drawn while the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> makeWay();

 private:
  void drawUntilDone();
  void draw(double seconds);

  const Connection& connection_;
  /// Guards isDone_, drawnWidth_ and quietSince_, and the terminal: the bar is drawn only under it.
  std::mutex mutex_;
  std::condition_variable done_;
  bool isDone_ = false;
  size_t drawnWidth_ = 0;
  std::chrono::steady_clock::time_point quietSince_ = std::chrono::steady_clock::now();
  std::thread thread_;
};

}  // namespace osmia::repl
