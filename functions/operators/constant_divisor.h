#pragma once

#include <bit>

#include "core/types/physical.h"

namespace osmia::engine {

/// Divides by a number that is known in advance, with a multiplication and a shift (Granlund and Montgomery).
class ConstantDivisor {
 public:
  /// The divisor is at least 2.
  explicit ConstantDivisor(int64_t divisor)
      : divisor_(divisor),
        shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor - 1))) - 1),
        reciprocal_(static_cast<uint64_t>((UInt128{1} << (64 + shift_)) / static_cast<uint64_t>(divisor)) + 1) {}

  /// Rounds towards zero.
  int64_t quotient(int64_t dividend) const {
    const int64_t sign = dividend >> 63;
    const auto magnitude = static_cast<uint64_t>((dividend ^ sign) - sign);
    const auto whole = static_cast<int64_t>(static_cast<uint64_t>(UInt128{magnitude} * reciprocal_ >> 64) >> shift_);
    return (whole ^ sign) - sign;
  }

  /// Has the sign of the dividend.
  int64_t remainder(int64_t dividend) const { return dividend - quotient(dividend) * divisor_; }

 private:
  int64_t divisor_;
  int shift_;
  uint64_t reciprocal_;
};

}  // namespace osmia::engine
