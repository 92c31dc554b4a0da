#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <vector>

namespace osmia::engine {

/// Admission control: lets a few statements at a time go ahead, in the order that they asked. Thread-safe.
///
/// A statement that has made no progress for a second, such as one whose client has stopped reading, stands in
/// nobody's way. So no statement waits for ever for one that is in turn waiting for it.
class Admission {
 public:
  /// One statement's place.
  class Ticket {
   public:
    bool isAdmitted() const { return isAdmitted_.load(std::memory_order_relaxed); }
    /// Cheap enough for every batch on every thread: it writes only when someone has looked.
    void noteProgress() {
      if (!hasProgressed_.load(std::memory_order_relaxed)) hasProgressed_.store(true, std::memory_order_relaxed);
    }

   private:
    friend class Admission;
    bool isStalled();

    std::atomic<bool> isAdmitted_ = false;
    std::atomic<bool> hasProgressed_ = true;
    /// Guarded by the Admission's mutex.
    std::chrono::steady_clock::time_point lastSeenProgressing_;
  };

  /// Admits the ticket if fewer than `most` are ahead of it. If not, and `joinsQueue`, it keeps its place for next
  /// time.
  bool tryAdmit(Ticket& ticket, size_t most, bool joinsQueue);
  /// How many statements that were admitted before this one are still making progress.
  size_t countSeniors(const Ticket& ticket);
  void leave(Ticket& ticket);

 private:
  /// Guards both lists, which are in the order of arrival.
  std::mutex mutex_;
  std::vector<Ticket*> admitted_;
  std::vector<Ticket*> queue_;
};

}  // namespace osmia::engine
