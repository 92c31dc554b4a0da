#pragma once

#include "functions/operators/arithmetic.h"

namespace osmia::engine {

/// The DECIMAL type that holds an integer or a DECIMAL. A constant integer takes only the digits it has.
Type decimalTypeOf(const Expr& number);

/// Binds an operation on a DECIMAL and a DECIMAL or integer. It is exact, and NULL where the result does not fit.
ExprPtr bindDecimalArithmetic(CallSite& site, Operation operation);

}  // namespace osmia::engine
