#pragma once

#include <cstddef>

namespace osmia::engine {

/// The most that one Buffer or Arena may hold on this thread, for as long as this lives. No spilling can help a single
/// value or batch that is larger than the memory limit, so it is refused before it is made.
class AllocationLimit {
 public:
  explicit AllocationLimit(size_t bytes);
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit();

  static size_t current();
  /// Throws if so many bytes are past it.
  static void check(size_t bytes);

 private:
  size_t previous_;
};

/// The error for memory that cannot be had. `what` is the subject of "needs more than the memory limit".
[[noreturn]] void refuseMemory(const char* what, size_t limit);

}  // namespace osmia::engine
