#pragma once

#include "functions/operators/arithmetic.h"

namespace osmia::engine {

/// Binds one of the four divisions on two integers or floating-point numbers of one type. A divisor of zero gives NULL.
ExprPtr bindDivision(CallSite& site, Operation operation);

}  // namespace osmia::engine
