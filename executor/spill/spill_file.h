#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "core/io/file_system.h"
#include "core/runtime/account.h"
#include "core/runtime/statement_context.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// The scratch space of one operator. Threads that spill at the same time append to different files, each of which is
/// made when it is first needed. Thread-safe.
class SpillFile {
 public:
  struct Extent {
    const File* file = nullptr;
    uint64_t offset = 0;
    size_t size = 0;
  };

  explicit SpillFile(const StatementContext& context) : context_(context) {}

  const StatementContext& context() const { return context_; }
  /// The columns and all of their children are flat.
  Extent write(const Batch& batch);
  Batch read(Extent extent, const std::vector<Type>& types) const;

 private:
  struct Stripe {
    /// Held for an append. Guards the other two.
    std::mutex mutex;
    std::unique_ptr<File> file;
    uint64_t size = 0;
  };

  Extent append(Stripe& stripe, std::string_view bytes) const;

  const StatementContext& context_;
  Account* account_ = Account::current();
  /// Enough to keep any disk busy, and few enough for the limit on open files.
  std::array<Stripe, 16> stripes_;
  /// The writes that found every stripe busy, which take them in rotation.
  std::atomic<size_t> overflows_ = 0;
};

}  // namespace osmia::engine
