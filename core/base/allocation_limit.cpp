#include "core/base/allocation_limit.h"

#include <cstdint>
#include <utility>

#include "core/base/error.h"

namespace osmia::engine {
namespace {

thread_local size_t allocationLimit = SIZE_MAX;

}  // namespace

AllocationLimit::AllocationLimit(size_t bytes) : previous_(std::exchange(allocationLimit, bytes)) {}

AllocationLimit::~AllocationLimit() { allocationLimit = previous_; }

size_t AllocationLimit::current() { return allocationLimit; }

void AllocationLimit::check(size_t bytes) {
  constexpr size_t kSlack = 4096;  // For the padding of a value that is just as long as the limit.
  if (bytes > kSlack && bytes - kSlack > allocationLimit)
    refuseMemory("one value, or one batch of values,", allocationLimit);
}

void refuseMemory(const char* what, size_t limit) {
  throw SqlError(ErrorClass::OutOfMemory, "{} needs more than the memory limit of {}MB allows, and cannot spill", what,
                 limit >> 20)
      .withHint("Raise the limit with --memory-limit, or SET osmia.memory.limit.");
}

}  // namespace osmia::engine
