#pragma once

#include <cmath>
#include <vector>

namespace osmia::engine {

/// In degrees.
struct GeoPoint {
  double longitude = 0;
  double latitude = 0;

  /// False for a NaN. Longitudes may run on past 180, as they do on maps that span the date line.
  bool isOnEarth() const { return std::abs(longitude) <= 360 && std::abs(latitude) <= 90; }

  bool operator==(const GeoPoint&) const = default;
};

/// A closed line. Its last point may repeat the first, but need not.
using Ring = std::vector<GeoPoint>;

/// The points that an odd number of its rings enclose. So a ring inside another is a hole, and rings may run in
/// either direction and cross. Edges are straight in longitude and latitude.
using Outline = std::vector<Ring>;

}  // namespace osmia::engine
