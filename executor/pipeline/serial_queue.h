#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "core/runtime/trace.h"

namespace osmia::engine {

/// Runs actions one at a time and in order, without making any thread wait and without holding a lock meanwhile:
/// whoever finds the queue unattended runs all that is in it, and the others just leave theirs. Thread-safe.
class SerialQueue {
 public:
  /// `label` is a literal, which names the actions in a trace.
  explicit SerialQueue(const char* label) : label_(label) {}

  /// `readyAt` is where in the trace the action became possible. Call drain() afterwards, with no lock held.
  void post(std::function<void()> action, Trace::Mark readyAt);
  /// Returns how many it ran. Once an action has thrown, none runs again.
  size_t drain();
  /// The end of the last action that has run.
  Trace::Mark lastEnd() const;

 private:
  struct Posted {
    std::function<void()> action;
    Trace::Mark readyAt;
  };

  const char* label_;
  /// Guards the rest.
  mutable std::mutex mutex_;
  std::deque<Posted> posted_;
  bool isAttended_ = false;
  Trace::Mark lastEnd_ = Trace::kNone;
};

}  // namespace osmia::engine
