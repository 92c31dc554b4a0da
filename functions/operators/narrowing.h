#pragma once

#include "core/runtime/statement_context.h"
#include "core/vector/vector.h"

// To compare a column with constants of a wider type, it is cheaper to convert the constants than the column, and it
// lets a scan skip by the column's bounds.

namespace osmia::engine {

/// The constants as values of `columnType`, if a column of that type compares with them just as it would after a cast
/// to their own type; else null. Where that type is STRING, only equality is kept and not order.
VectorPtr narrowConstants(const VectorPtr& constants, const Type& columnType, const StatementContext& context);

}  // namespace osmia::engine
