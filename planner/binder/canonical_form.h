#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// Gives one form to the spellings that Spark takes for one grouping expression: `a + b` and `b + a`, `a > b` and
/// `b < a`, and lambdas that were bound apart. The forms are only to be compared; they cannot be evaluated.
class CanonicalForms {
 public:
  /// Makes the column `id` another spelling of `column`. It must come before any form that reads it is asked for.
  void addSynonym(ColumnId id, ExprPtr column) { synonyms_.emplace(id, std::move(column)); }

  ExprPtr of(const ExprPtr& expr);

 private:
  ExprPtr compute(const ExprPtr& expr);
  ExprPtr ofLambda(const Expr& lambda);

  std::unordered_map<ColumnId, ExprPtr> synonyms_;
  /// By address.
  std::unordered_map<ExprPtr, ExprPtr> known_;
};

}  // namespace osmia::engine
