#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// `<=>` on two values of one type. Unlike the operator it also takes maps, which it compares entry by entry, in order.
ExprPtr makeNullSafeEquality(const ExprPtr& left, const ExprPtr& right);

}  // namespace osmia::engine
