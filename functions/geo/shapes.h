#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "functions/geo/geo_point.h"

// Geometry on single shapes. Boost.Geometry does the work, and stays behind this header as it is slow to compile.
// Distances are in metres, on a sphere with the radius of the equator in WGS-84.

namespace osmia::engine {

double distanceBetween(GeoPoint from, GeoPoint to);

/// Strictly inside the box that has these two opposite corners.
bool isInBox(GeoPoint point, GeoPoint corner, GeoPoint oppositeCorner);

/// One or more lines, each following great circles from point to point. Cheap to copy.
class Track {
 public:
  /// Throws unless the text is a LINESTRING or a MULTILINESTRING.
  static Track fromWkt(std::string_view text);

  /// Nothing if the track is empty.
  std::optional<double> distanceTo(GeoPoint point) const;

 private:
  struct Lines;

  std::shared_ptr<const Lines> lines_;
};

/// An outline that tests a point against each of its edges: the plain path beside OutlineIndex. Cheap to copy.
class Area {
 public:
  explicit Area(const Outline& outline);
  /// Throws unless the text is a POLYGON or a MULTIPOLYGON.
  static Area fromWkt(std::string_view text);

  bool contains(GeoPoint point) const;

 private:
  struct Rings;

  std::shared_ptr<const Rings> rings_;
};

}  // namespace osmia::engine
