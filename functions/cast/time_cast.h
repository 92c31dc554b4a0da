#pragma once

#include "core/time/time_zone.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Converts a flat vector to or from a DATE, TIMESTAMP or interval. The other type is one of those, a number or a
/// BOOLEAN.
VectorPtr castTimes(const VectorPtr& values, const Type& type, const TimeZone& zone);

}  // namespace osmia::engine
