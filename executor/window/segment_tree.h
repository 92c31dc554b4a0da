#pragma once

#include "functions/expression/accumulator.h"

namespace osmia::engine {

/// Aggregates any range of its leaves from a few of them and a few saved states of 16, 256, ... neighbouring ones.
class SegmentTree {
 public:
  enum class Leaves : uint8_t {
    Rows,    ///< The aggregate's arguments.
    States,  ///< One column of its saved states.
  };

  /// No range will be wider than `widestRange`, which spares the levels above that.
  SegmentTree(const BoundAggregate& function, Leaves kind, Batch leaves, size_t widestRange);

  /// One for each range. A range with begin >= end is empty.
  void appendResults(Rows begins, Rows ends, VectorBuilder& results) const;
  size_t memoryBytes() const;

 private:
  static constexpr uint32_t kFanOut = 16;

  /// Adds node nodes[i] of a level to group groups[i]. Level 0 is the leaves.
  void feed(Accumulator& accumulator, size_t level, Rows groups, Rows nodes) const;

  const BoundAggregate& function_;
  Leaves kind_;
  Batch leaves_;
  /// The levels from 1 up.
  std::vector<VectorPtr> states_;
};

}  // namespace osmia::engine
