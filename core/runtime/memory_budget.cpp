#include "core/runtime/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {

size_t MemoryBudget::defaultLimit() {
  auto available = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t containerLimit = 0; std::ifstream(path) >> containerLimit)
      available = std::min(available, containerLimit);
  }
  return std::max(kSmallestLimit, available / 5 * 4);
}

size_t MemoryBudget::parseLimit(std::string_view text) {
  text = trimSpaces(text);
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  std::string unit = toLowerAscii(trimSpaces({rest, text.end()}));
  const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  if (power != std::string_view::npos) {
    amount *= static_cast<double>(size_t{1} << (10 * (power + 1)));
    unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  }
  if (error != std::errc() || !(unit.empty() || unit == "b") || !(amount < 1e18)) {
    throw SqlError("`{}` is not a memory size; write it as 512MB or 4GB", text);
  }
  if (amount < kSmallestLimit) throw SqlError("the memory limit must be at least 64MB, not {}", text);
  return static_cast<size_t>(amount);
}

void MemoryBudget::setLimit(size_t limit) {
  limit_ = limit;
  if (shrinkCache_) shrinkCache_();
}

size_t MemoryBudget::spillThreshold() const {
  constexpr size_t kOverhead = size_t{64} << 20;  // The program, the chunks being scanned and the allocator's gaps.
  const size_t limit = limit_;
  return std::max(limit / 4, (limit - kOverhead) / 2);
}

size_t MemoryBudget::ceiling() const {
  constexpr size_t kOverhead = size_t{32} << 20;
  const size_t limit = limit_;
  return std::max(limit / 4 * 3, limit - kOverhead);
}

size_t MemoryBudget::cacheAllowance() const {
  constexpr size_t kSlack = size_t{24} << 20;  // What the cache frees does not fit what operators ask for at once.
  const size_t most = spillThreshold() - std::min(spillThreshold() / 2, kSlack);
  return most - std::min<size_t>(most, reserved_);
}

}  // namespace osmia::engine
