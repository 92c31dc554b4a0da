#include "core/runtime/freed_memory.h"

#include <malloc.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace osmia::engine {
namespace {

/// The latest one, counted in periods since the clock's start. So a thread acts once in a period, however often a
/// shortage is noted.
using Periods = std::chrono::duration<int64_t, std::ratio<1, 50>>;
std::atomic<int64_t> lastShortage = 0;

}  // namespace

void noteMemoryShortage() {
  lastShortage = std::chrono::duration_cast<Periods>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void returnFreedMemoryAfterShortage() {
  thread_local int64_t seen = lastShortage;
  const int64_t latest = lastShortage;
  if (std::exchange(seen, latest) != latest) malloc_trim(0);
}

}  // namespace osmia::engine
