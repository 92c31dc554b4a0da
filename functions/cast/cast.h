#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// CAST(value AS type) as Spark has it outside ANSI mode: a Call named `cast`, or `value` itself if it has that type.
/// Structs convert field by field, by position. Throws if the types do not convert.
ExprPtr makeCast(const ExprPtr& value, const Type& type);

/// TRY_CAST: as an ANSI cast, with NULL where that would fail, such as for an overflow or `'1.5'` as an INT.
ExprPtr makeTryCast(const ExprPtr& value, const Type& type);

/// The same conversion on a whole vector.
VectorPtr castVector(const VectorPtr& values, const Type& type, const StatementContext& context);

}  // namespace osmia::engine
