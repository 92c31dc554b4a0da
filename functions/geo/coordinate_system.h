#pragma once

#include <string_view>

#include "functions/geo/geo_point.h"

namespace osmia::engine {

enum class CoordinateSystem : uint8_t {
  Wgs84,  ///< GPS.
  Gcj02,  ///< Maps published in China, Amap's among them: WGS-84 moved by some hundred metres.
  Bd09,   ///< Baidu's maps: GCJ-02 moved again.
};

/// Ignores case, hyphens and underscores. Throws for an unknown name.
CoordinateSystem coordinateSystemNamed(std::string_view name);

/// Neither offset has a published definition; these are the formulas in common use. The way back is solved for
/// numerically, so a round trip ends within a millimetre of its start.
GeoPoint convertCoordinates(GeoPoint point, CoordinateSystem from, CoordinateSystem to);

}  // namespace osmia::engine
