#pragma once

#include "core/runtime/statement_context.h"
#include "core/vector/vector.h"

// ALTER TABLE never changes a stored value. A query converts it from the type that it was stored in to the column's
// present one, as Hive reads its files. So the answer does not depend on the types in between, and changing a type back
// brings back every value.

namespace osmia::engine {

bool canConvertStoredValues(const Type& from, const Type& to);

/// A value that the type cannot hold is NULL.
VectorPtr convertStoredValues(const VectorPtr& values, const Type& type, const StatementContext& context);

}  // namespace osmia::engine
