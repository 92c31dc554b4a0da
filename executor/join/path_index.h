#pragma once

#include "core/runtime/memory_pool.h"
#include "executor/join/join_shape.h"
#include "executor/join/range_index.h"

namespace osmia::engine {

/// The index of a join's right rows for one of its paths: chains by the keys and, if those are long and the path has
/// inequalities, a RangeIndex within them.
class PathIndex {
 public:
  PathIndex(const JoinShape& shape, const JoinPath& path, const Batch& rows, const StatementContext& context);

  const JoinIndex& chains() const { return chains_; }
  /// Null if the chains are walked whole.
  RangeIndex* ranges() { return ranges_ ? &*ranges_ : nullptr; }

 private:
  bool hasLongChains() const;
  void indexRanges(const JoinShape& shape, const JoinPath& path, const Batch& rows, const StatementContext& context);

  MemoryReservation memory_;
  JoinIndex chains_;
  std::optional<RangeIndex> ranges_;
};

/// The right rows that each row of a left batch may match by one path. For one thread.
class Candidates {
 public:
  Candidates(const JoinShape& shape, const JoinPath& path, PathIndex& index, const StatementContext& context);

  /// The first for each row, or none().
  Selection findFirst(const Batch& left);
  uint32_t next(uint32_t leftRow, uint32_t rightRow) const {
    return ranges_ == nullptr ? chains_.next(rightRow) : ranges_->next(rightRow, limitsB_[leftRow]);
  }
  uint32_t none() const { return chains_.end(); }

  bool areNone() const { return chains_.isEmpty(); }
  /// Whether no left row has more than one.
  bool areUnique() const { return chains_.isUnique(); }
  /// Null if all left rows with the same first candidate have the same others.
  RangeIndex* ranges() const { return ranges_; }

 private:
  void narrowByRanges(const Batch& left, Selection& firsts);

  const JoinPath& path_;
  const JoinIndex& chains_;
  RangeIndex* ranges_;
  std::optional<Evaluator> leftValues_;
  Selection limitsB_;
};

}  // namespace osmia::engine
