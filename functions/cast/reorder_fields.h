#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// The value with the fields of its structs, at any depth, in the order that `type` has them in, so that a CAST then
/// matches them by name. Structs that share no name keep their order. Throws if a field would get another's value.
ExprPtr withFieldsInOrderOf(const ExprPtr& value, const Type& type);

}  // namespace osmia::engine
