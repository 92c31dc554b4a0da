#pragma once

#include "core/runtime/account.h"
#include "core/runtime/scratch_files.h"
#include "core/runtime/statement_context.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// The spilled batches of one operator. The first go to its statement's scratch files, so that thousands of operators
/// that each spill a little need no more than those. The rest go to files of its own, whose space is freed with it.
/// Thread-safe.
class SpillFile {
 public:
  using Extent = ScratchFiles::Extent;

  explicit SpillFile(const StatementContext& context) : context_(context) {}

  const StatementContext& context() const { return context_; }
  /// The columns and all of their children are flat.
  Extent write(const Batch& batch);
  Batch read(Extent extent, const std::vector<Type>& types) const;

 private:
  const StatementContext& context_;
  Account* account_ = Account::current();
  std::atomic<uint64_t> size_ = 0;
  ScratchFiles own_;
};

}  // namespace osmia::engine
