#pragma once

#include <array>

#include "core/vector/vector.h"

namespace osmia::engine {

/// Estimates the number of distinct values to within about 10%, in 128 bytes (HyperLogLog). Stored as it is.
class DistinctSketch {
 public:
  void add(const VectorPtr& values);
  void merge(const DistinctSketch& other);
  double estimate() const;

 private:
  std::array<uint8_t, 128> registers_{};
};

}  // namespace osmia::engine
