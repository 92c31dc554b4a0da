#pragma once

#include <unordered_map>

#include "functions/expression/evaluator.h"
#include "functions/expression/test_order.h"

// The evaluator's own view of expressions and rows.

namespace osmia::engine {

/// One distinct part of the expressions, with the state that its thread keeps for it.
struct EvalNode {
  ExprPtr expr;
  std::vector<EvalNode*> operands;
  std::vector<EvalNode*> parameters;  ///< Of a lambda.
  std::unique_ptr<Kernel> kernel;
  std::optional<size_t> inputIndex;  ///< Of a column of the batch; a lambda's parameter has none.
  size_t uses = 0;

  /// The one column that this depends on, if there is exactly one and the node is deterministic.
  EvalNode* onlyColumn = nullptr;
  bool isConstant = false;

  /// The last dictionary met in onlyColumn, and this node's value for each of its entries once that has paid off.
  VectorPtr dictionary;
  VectorPtr valueOfEntry;
  size_t rowsSeenWithDictionary = 0;
  bool failsOnDictionary = false;

  VectorPtr repeatedLiteral;
  std::optional<TestOrder> testOrder;  ///< Of an AND that selects rows.
};

/// The rows that are being evaluated, with the values known for them: a whole batch, or rows taken from a parent.
class Frame {
 public:
  Frame(size_t rowCount, const Evaluator::FetchColumn* fetch) : rowCount_(rowCount), fetch_(fetch) {}
  /// `rows` outlives the frame.
  Frame(Frame& parent, Rows rows) : rowCount_(rows.size()), parent_(&parent), rows_(rows) {}

  size_t rowCount() const { return rowCount_; }

  /// The node's value, if it is a column or was remembered here or in a parent; else null.
  VectorPtr find(const EvalNode& node);
  void remember(const EvalNode& node, VectorPtr value) { known_[&node] = std::move(value); }

 private:
  size_t rowCount_;
  const Evaluator::FetchColumn* fetch_ = nullptr;
  Frame* parent_ = nullptr;
  Rows rows_;
  std::unordered_map<const EvalNode*, VectorPtr> known_;
};

}  // namespace osmia::engine
