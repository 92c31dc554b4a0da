#pragma once

#include "core/time/time_zone.h"

// The short names of offsets, such as `PDT`, that date patterns write and read.

namespace osmia::engine {

/// Empty for a zone that has no letters for its offset at that instant.
std::string zoneAbbreviation(const TimeZone& zone, int64_t instant);

/// Microseconds east of Greenwich. Several zones share some names, such as `CST`; then `preferred` wins.
std::optional<int64_t> offsetOfAbbreviation(std::string_view name, const TimeZone& preferred);

}  // namespace osmia::engine
