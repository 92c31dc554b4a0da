#pragma once

#include "core/vector/vector.h"

namespace osmia::engine {

enum class CastMode : uint8_t {
  Lenient,  ///< CAST: an integer that does not fit wraps, and a DOUBLE saturates.
  Strict,   ///< TRY_CAST: both are NULL.
};

/// Converts a flat vector from one numeric or BOOLEAN type to another.
VectorPtr castNumbers(const VectorPtr& values, const Type& type, CastMode mode);

}  // namespace osmia::engine
