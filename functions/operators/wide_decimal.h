#pragma once

#include <optional>

#include "core/types/decimal.h"

// Exact arithmetic on unscaled decimals whose intermediate values may need up to 256 bits. A shift is a number of
// zeros to append to an operand. Rounding takes halves away from zero, and a result past 38 digits is nothing.

namespace osmia::engine {

std::optional<Int128> addRounded(Int128 left, int leftShift, Int128 right, int rightShift, int droppedDigits);
std::optional<Int128> multiplyRounded(Int128 left, Int128 right, int droppedDigits);
/// Nothing for a divisor of zero, too.
std::optional<Int128> divideRounded(Int128 dividend, int dividendShift, Int128 divisor);

struct WholeDivision {
  std::optional<Int128> quotient;  ///< Rounded towards zero.
  Int128 remainder = 0;            ///< With the sign of the dividend.
};

/// The divisor is not zero, and at most one of the two is shifted.
WholeDivision divideWhole(Int128 dividend, int dividendShift, Int128 divisor, int divisorShift);

}  // namespace osmia::engine
