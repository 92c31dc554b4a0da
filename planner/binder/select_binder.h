#pragma once

#include "planner/binder/binder.h"

namespace osmia::engine {

/// A SELECT, with the ORDER BY of the query whose body it is, since that sees the SELECT's input too.
BoundRelation bindSelect(Binder& binder, const ast::Select& select, const ast::Query& query, const Scope* outer);

/// The ORDER BY of a query whose body is no SELECT.
BoundRelation bindOrderBy(Binder& binder, BoundRelation rows, const ast::Query& query, const Scope* outer);

}  // namespace osmia::engine
