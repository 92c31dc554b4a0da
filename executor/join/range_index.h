#pragma once

#include <atomic>

#include "executor/join/join_index.h"
#include "executor/join/range_tests.h"
#include "functions/expression/evaluator.h"

namespace osmia::engine {

/// Finds the rows of a JoinIndex's chain that pass one or two inequalities, in logarithmic time for each that it finds.
///
/// Types and directions are first taken out of the problem. For each test the right values are sorted so that those
/// which pass come first, whatever the left value. A right row then has a rank, and a left value a limit: the number of
/// right values that pass. So a pair passes if rank A < limit A and rank B < limit B.
///
/// The rows of each chain get neighbouring positions, by falling rank A. Those that pass A are thus the last of their
/// chain, and a binary search finds the first. From there a tournament tree over rank B skips to each that passes B.
class RangeIndex {
 public:
  static constexpr size_t kBytesPerRow = 96;

  /// `values` has the right value of each test for each row, and `chainOfRow` the first row of its chain, or the number
  /// of rows if it is in none.
  RangeIndex(const std::vector<RangeTest>& tests, const Batch& values, const Selection& chainOfRow,
             const StatementContext& context);

  /// For some left values of a test.
  Selection limitsOf(size_t test, const Vector& leftValues) const;
  /// The limit that every row passes whose value is not NULL.
  static constexpr uint32_t kNoLimit = UINT32_MAX;
  size_t testCount() const { return tests_.size(); }

  // These give a row, or the number of rows if there is none. With one test, `limitB` is kNoLimit.
  uint32_t first(uint32_t chain, uint32_t limitA, uint32_t limitB) const;
  uint32_t next(uint32_t row, uint32_t limitB) const { return rowAfter(positionOfRow_[row], limitB); }

  /// The row is not found again, or only by searches that are under way. Thread-safe.
  void remove(uint32_t row);
  size_t memoryBytes() const;

 private:
  /// The rank of a NULL, or of a row that is removed. No limit is greater.
  static constexpr uint32_t kNever = UINT32_MAX;

  struct SortedTest {
    RangeTest test;
    /// Without the NULLs.
    VectorPtr values;
  };

  Selection rank(const RangeTest& test, const VectorPtr& values, const StatementContext& context);
  void arrange(const Selection& chainOfRow, const Selection& ranksA, const StatementContext& context);
  void buildTree(const Selection& ranksB);
  uint32_t rowAfter(uint32_t position, uint32_t limitB) const;
  uint32_t node(size_t index) const { return std::atomic_ref(tree_[index]).load(std::memory_order_relaxed); }

  uint32_t none_;
  std::vector<SortedTest> tests_;
  Selection positionOfRow_;
  /// By the first row of a chain.
  Selection beginOfChain_;

  // By position.
  Selection rows_;
  Selection ranksA_;
  Selection endOfChain_;
  /// The least rank B of the later rows in the same chain, which ends most searches without a look at the tree.
  Selection leastRankAfter_;

  /// Node 1 is the root, the children of n are 2n and 2n + 1, and position p is leaf firstLeaf_ + p. A node is at most
  /// the least rank B below it. It is less only for a while after remove().
  Selection tree_;
  size_t firstLeaf_ = 1;
};

}  // namespace osmia::engine
