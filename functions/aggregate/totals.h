#pragma once

#include "functions/aggregate/group_rows.h"

namespace osmia::engine {

/// The running sum of each group. Sum is int64_t, which wraps, double, or Int128, which notices overflow. Numbers
/// are widened one at a time as they are added: an int64_t takes any integers, a double floating-point numbers and
/// BIGINTs, and an Int128 integers of 64 or 128 bits.
template <typename Sum>
class Totals {
 public:
  void resize(size_t groupCount) { sums_.resize(groupCount, 0); }

  /// The values are flat, and none is NULL.
  void add(Rows groups, const Vector& values);
  /// Skips NULLs, and returns how many values were added.
  size_t addRange(uint32_t group, const VectorPtr& values, size_t begin, size_t end);

  const PodArray<Sum>& sums() const { return sums_; }

 private:
  PodArray<Sum> sums_;
};

/// What an Int128 sum stays at once it has overflowed. No DECIMAL is this far from zero.
inline constexpr Int128 kOverflowedSum = static_cast<Int128>(UInt128{1} << 127);

}  // namespace osmia::engine
