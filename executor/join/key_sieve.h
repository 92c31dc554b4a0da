#pragma once

#include "core/vector/vector.h"

namespace osmia::engine {

/// Tells quickly which values are certainly not among some keys.
class KeySieve {
 public:
  /// Integers from a narrow range make an exact bitmap, and other keys a Bloom filter. `keys` is flat. Null if they
  /// fill their range, which then says it all.
  static std::shared_ptr<const KeySieve> of(const VectorPtr& keys);

  virtual ~KeySieve() = default;

  /// The rows whose values may be among the keys. A NULL may pass.
  virtual Selection select(const VectorPtr& values) const = 0;
};

}  // namespace osmia::engine
