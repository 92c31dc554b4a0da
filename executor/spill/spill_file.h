#pragma once

#include "core/io/file_system.h"
#include "executor/pipeline/profile.h"

namespace osmia::engine {

/// The scratch file of one operator, which is made when the first batch is written. Thread-safe.
class SpillFile {
 public:
  struct Extent {
    uint64_t offset = 0;
    size_t size = 0;
  };

  explicit SpillFile(const StatementContext& context) : context_(context) {}

  const StatementContext& context() const { return context_; }

  /// The columns and all of their children are flat.
  Extent write(const Batch& batch);
  Batch read(Extent extent, const std::vector<Type>& types) const;

 private:
  const StatementContext& context_;
  OperatorProfile* profile_ = ProfileScope::current();
  std::mutex mutex_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
};

}  // namespace osmia::engine
