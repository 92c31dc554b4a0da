#pragma once

#include <array>

#include "core/types/physical.h"

namespace osmia::engine {

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, Type::kMaxDecimalPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr bool fitsPrecision(Int128 unscaled, int precision) {
  return unscaled < kPowersOfTen[precision] && unscaled > -kPowersOfTen[precision];
}

/// Divides by a positive number, and rounds halves away from zero.
constexpr Int128 divideHalfUp(Int128 dividend, Int128 divisor) {
  const Int128 remainder = dividend % divisor;
  const Int128 magnitude = remainder < 0 ? -remainder : remainder;
  return dividend / divisor + (magnitude >= divisor - magnitude ? (dividend < 0 ? -1 : 1) : 0);
}

}  // namespace osmia::engine
