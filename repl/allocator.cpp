// Queries allocate and free gigabytes in pieces of a few kilobytes. With the C library's allocator the kernel spends as
// long on faulting those in, 4 KB at a time, as the query spends on its rows.

#include "repl/allocator.h"

#ifdef OSMIA_USES_MIMALLOC
#include <malloc.h>
#include <mimalloc.h>
#include <unistd.h>

#include <fstream>

namespace osmia::repl {
namespace {

#if MI_MALLOC_VERSION >= 210
constexpr mi_option_t kDelayOfReturns = mi_option_purge_delay;
#else
constexpr mi_option_t kDelayOfReturns = mi_option_decommit_delay;
#endif

[[gnu::constructor]] void preferHugePages() { mi_option_enable(mi_option_large_os_pages); }

size_t residentBytes() {
  size_t mappedPages = 0;
  size_t residentPages = 0;
  std::ifstream("/proc/self/statm") >> mappedPages >> residentPages;
  return residentPages * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::jthread watchResidentMemory(size_t limit) {
  // mimalloc never gives back a part of a segment that it has asked huge pages for.
  mi_option_disable(mi_option_large_os_pages);
  return std::jthread([limit, usualDelay = mi_option_get(kDelayOfReturns)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const bool isNearLimit = residentBytes() > limit / 2;
      mi_option_set(kDelayOfReturns, isNearLimit ? 0 : usualDelay);
      if (isNearLimit) mi_collect(true);
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  });
}

}  // namespace osmia::repl

/// The engine calls this after a shortage of memory. It is the one part of malloc that mimalloc does not stand in for.
extern "C" int malloc_trim(size_t /*padding*/) noexcept {  // NOLINT(readability-identifier-naming)
  mi_collect(true);
  return 1;
}
#else
std::jthread osmia::repl::watchResidentMemory(size_t /*limit*/) { return {}; }
#endif
