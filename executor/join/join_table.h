#pragma once

#include "executor/execution.h"
#include "executor/join/join_index.h"

namespace osmia::engine {

/// How a Join's rows are laid out. The rows of both sides start with their keys.
struct JoinShape {
  JoinKind kind;
  bool padsRight;  ///< Whether a left row without a match is output with NULLs.
  std::vector<bool> nullsAreEqual;
  /// What each side gives to the output, which is those of the left, those of the right, and any mark.
  std::vector<size_t> leftOutput;
  std::vector<size_t> rightOutput;
  std::vector<Type> leftOutputTypes;

  /// What a pair of rows with equal words must still pass, and what decides its mark; over both sides' columns.
  ExprPtr residual;
  ExprPtr markTest;
  std::vector<ColumnId> pairLayout;

  /// For `x IN (SELECT y ...)`, whose mark is NULL if there is no match but there is a NULL on either side.
  bool marksNullKeys = false;
  bool rightIsEmpty = false;
  bool rightHasNullKey = false;
};

/// A join's right side, or one partition of it, in memory.
class JoinTable {
 public:
  /// `rows` are flat.
  JoinTable(std::shared_ptr<const JoinShape> shape, Batch rows, const StatementContext& context, bool inParallel);

  const JoinShape& shape() const { return *shape_; }
  const JoinIndex& index() const { return index_; }

  /// A column's values for some rows, among which index().end() gives NULL if the join pads.
  VectorPtr gather(size_t column, Rows rows) const;

  /// Thread-safe. Does nothing unless the join has right rows to output at the end.
  void markMatched(Rows rows);
  // For a join that has. A chain is known by its first row.
  bool isMatched(uint32_t row) const { return markOf(row).load(std::memory_order_relaxed) != Mark::None; }
  bool isChainMatched(uint32_t first) const { return markOf(first).load(std::memory_order_relaxed) == Mark::Chain; }
  void markChainMatched(uint32_t first) { markOf(first).store(Mark::Chain, std::memory_order_relaxed); }

  /// Once all left rows have been joined: the right rows without a match or, for RightSemi, with one.
  size_t finalTaskCount() const;
  void pushFinalRows(size_t task, Consumer& out) const;

 private:
  enum class Mark : uint8_t { None, Row, Chain };
  std::atomic_ref<Mark> markOf(uint32_t row) const { return std::atomic_ref(marks_[row]); }

  std::shared_ptr<const JoinShape> shape_;
  JoinIndex index_;
  Batch rows_;
  PodArray<Mark> marks_;
  OperatorMemory memory_;
};

/// Joins the left rows that are pushed into it.
std::unique_ptr<Consumer> makeJoinProbe(JoinTable& table, const StatementContext& context, Consumer& next);

}  // namespace osmia::engine
