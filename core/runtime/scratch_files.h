#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "core/io/file_system.h"

namespace osmia::engine {

/// Scratch space that is only appended to, and is gone when this is. Threads that write at the same time get different
/// files, each of which is made when it is first needed. Thread-safe.
class ScratchFiles {
 public:
  struct Extent {
    const File* file = nullptr;
    uint64_t offset = 0;
    size_t size = 0;
  };

  Extent append(std::string_view bytes, FileSystem& files);

 private:
  struct Stripe {
    /// Held for an append. Guards the other two.
    std::mutex mutex;
    std::unique_ptr<File> file;
    uint64_t size = 0;

    Extent append(std::string_view bytes, FileSystem& files);
  };

  /// Enough to keep any disk busy, and few enough for the limit on open files.
  std::array<Stripe, 16> stripes_;
  /// The writes that found every stripe busy, which take them in rotation.
  std::atomic<size_t> overflows_ = 0;
};

}  // namespace osmia::engine
