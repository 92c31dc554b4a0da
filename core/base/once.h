#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace osmia::engine {

/// A value that the first thread to need it makes. Only threads that need the same value wait for that one. If making
/// it throws, the next thread tries again.
template <typename T>
class Once {
 public:
  template <typename Make>
  const T& get(const Make& make) const {
    if (const T* made = ifMade()) return *made;
    const std::lock_guard lock(mutex_);
    if (!value_) {
      value_.emplace(make());
      isMade_.store(true, std::memory_order_release);
    }
    return *value_;
  }

  /// Null until it is made. Never waits.
  const T* ifMade() const { return isMade_.load(std::memory_order_acquire) ? &*value_ : nullptr; }

 private:
  /// Guards value_ until isMade_ is set, after which it never changes.
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
  mutable std::atomic<bool> isMade_ = false;
};

}  // namespace osmia::engine
