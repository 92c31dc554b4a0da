#include "functions/geo/shapes.h"

// Boost 1.74 includes some of its own deprecated headers.
#define BOOST_ALLOW_DEPRECATED_HEADERS

#include <algorithm>
#include <boost/geometry.hpp>
#include <boost/geometry/geometries/register/point.hpp>
#include <boost/geometry/strategies/cartesian/point_in_poly_franklin.hpp>

#include "core/base/ascii.h"
#include "core/base/error.h"

BOOST_GEOMETRY_REGISTER_POINT_2D(osmia::engine::GeoPoint, double, boost::geometry::cs::cartesian, longitude, latitude)

namespace osmia::engine {
namespace {

namespace geometry = boost::geometry;

using SpherePoint = geometry::model::point<double, 2, geometry::cs::spherical_equatorial<geometry::degree>>;
using Line = geometry::model::linestring<GeoPoint>;
using Polygon = geometry::model::polygon<GeoPoint>;
using Box = geometry::model::box<GeoPoint>;
using Haversine = geometry::strategy::distance::haversine<double>;

constexpr double kEarthRadius = 6'378'137;

SpherePoint onSphere(GeoPoint point) { return {point.longitude, point.latitude}; }

/// Boost fills a missing coordinate with 0, and takes a third for the start of the next point.
bool hasTwoNumbersPerPoint(std::string_view wkt) {
  int numbers = 0;
  for (size_t i = 1; i < wkt.size(); ++i) {
    const bool startsWord = wkt[i] != ' ' && (wkt[i - 1] == ' ' || wkt[i - 1] == '(' || wkt[i - 1] == ',');
    if (wkt[i] == ',' && std::exchange(numbers, 0) != 2) return false;
    if (startsWord && (isDigit(wkt[i]) || wkt[i] == '-' || wkt[i] == '+' || wkt[i] == '.')) ++numbers;
  }
  return numbers == 2 || numbers == 0;
}

/// Reads one shape called `keyword`, or a MULTI shape of them.
template <typename Multi>
Multi readWkt(std::string_view text, std::string_view keyword, std::string_view example) {
  std::string wkt = toUpperAscii(trimSpaces(text));
  std::ranges::replace_if(wkt, isSpace, ' ');  // Boost knows no other blank.
  const auto invalid = [&](std::string_view reason) {
    constexpr size_t kShown = 60;
    return SqlError("`{:.{}}{}` is not a {} in WKT{}", text, kShown, text.size() > kShown ? "..." : "", keyword, reason)
        .withHint(fmt::format("Write each point as longitude and latitude, as in {}{}.", keyword, example));
  };
  Multi shapes;
  try {
    if (wkt.starts_with("MULTI")) {
      geometry::read_wkt(wkt, shapes);
    } else {
      geometry::read_wkt(wkt, shapes.emplace_back());
    }
  } catch (const geometry::read_wkt_exception&) {
    throw invalid("");
  }
  if (!hasTwoNumbersPerPoint(wkt)) throw invalid(": each point needs two numbers");
  geometry::for_each_point(shapes, [&](GeoPoint point) {
    if (!point.isOnEarth()) throw invalid(fmt::format(": {} {} is not on the Earth", point.longitude, point.latitude));
  });
  return shapes;
}

}  // namespace

double distanceBetween(GeoPoint from, GeoPoint to) {
  return Haversine(kEarthRadius).apply(onSphere(from), onSphere(to));
}

bool isInBox(GeoPoint point, GeoPoint corner, GeoPoint oppositeCorner) {
  Box box(corner, corner);
  geometry::expand(box, oppositeCorner);
  return geometry::within(point, box);
}

struct Track::Lines {
  std::vector<geometry::model::linestring<SpherePoint>> lines;
};

Track Track::fromWkt(std::string_view text) {
  auto lines = std::make_shared<Lines>();
  for (const Line& line : readWkt<geometry::model::multi_linestring<Line>>(text, "LINESTRING", "(120 30, 121 31)")) {
    if (!line.empty()) std::ranges::transform(line, std::back_inserter(lines->lines.emplace_back()), onSphere);
  }
  Track track;
  track.lines_ = std::move(lines);
  return track;
}

std::optional<double> Track::distanceTo(GeoPoint point) const {
  const geometry::strategy::distance::cross_track<void, Haversine> strategy(kEarthRadius);
  std::optional<double> nearest;
  for (const auto& line : lines_->lines) {
    const double distance = geometry::distance(onSphere(point), line, strategy);
    nearest = std::min(distance, nearest.value_or(distance));
  }
  return nearest;
}

struct Area::Rings {
  struct BoundedRing {
    geometry::model::ring<GeoPoint> ring;
    Box bounds;
  };

  std::vector<BoundedRing> rings;
};

Area::Area(const Outline& outline) {
  auto rings = std::make_shared<Rings>();
  for (const Ring& points : outline) {
    if (points.empty()) continue;
    auto& [ring, bounds] = rings->rings.emplace_back();
    ring.assign(points.begin(), points.end());
    ring.push_back(points.front());
    geometry::envelope(ring, bounds);
  }
  rings_ = std::move(rings);
}

Area Area::fromWkt(std::string_view text) {
  Outline outline;
  for (const Polygon& polygon :
       readWkt<geometry::model::multi_polygon<Polygon>>(text, "POLYGON", "((120 30, 121 30, 121 31, 120 30))")) {
    outline.push_back(polygon.outer());
    outline.insert(outline.end(), polygon.inners().begin(), polygon.inners().end());
  }
  return Area(outline);
}

bool Area::contains(GeoPoint point) const {
  // The default strategy counts windings, which is not even-odd where a ring crosses itself.
  const geometry::strategy::within::franklin<GeoPoint> evenOdd;
  bool isInside = false;
  for (const auto& [ring, bounds] : rings_->rings) {
    isInside ^= geometry::covered_by(point, bounds) && geometry::within(point, ring, evenOdd);
  }
  return isInside;
}

}  // namespace osmia::engine
