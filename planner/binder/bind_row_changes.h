#pragma once

#include "parser/statement_ast.h"
#include "planner/binder/binder.h"

namespace osmia::engine {

/// The table that an UPDATE, DELETE or MERGE changes.
struct ChangeTarget {
  /// Its reader gives the rows' ids too.
  Environment::Relation relation;
  size_t rowIdColumn;
  /// What a column is given for a value, or for none. The position does not count the ids.
  std::function<ExprPtr(size_t position, const ExprPtr& value)> store;
};

/// The rows that a RowChangeWriter takes: a RowAction, a row's id, and the new values unless there are only deletions.
BoundRelation bindRowChanges(Binder& binder, const ast::ChangeRows& change, const ChangeTarget& target);

}  // namespace osmia::engine
