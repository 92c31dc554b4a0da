#pragma once

#include "functions/registry/call_site.h"

namespace osmia::engine {

enum class Operation : uint8_t { Add, Subtract, Multiply, Divide, WholeDivide, Remainder, PositiveRemainder };

/// Converts an argument for a function of any number: a string or a bare NULL becomes a DOUBLE. Fails for other types.
Type coerceToNumber(CallSite& site, size_t index);

/// Binds an operation on two numbers.
ExprPtr bindArithmetic(CallSite& site, Operation operation);

}  // namespace osmia::engine
