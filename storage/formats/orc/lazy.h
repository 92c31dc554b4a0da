#pragma once

#include <mutex>
#include <optional>

namespace osmia::engine::orc {

/// A value that the first thread to need it makes, while any others wait. If that throws, the next one tries again.
template <typename T>
class Lazy {
 public:
  template <typename Make>
  const T& get(const Make& make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  /// Guards value_, which never changes once it is set.
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace osmia::engine::orc
