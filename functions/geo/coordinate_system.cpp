#include "functions/geo/coordinate_system.h"

#include <numbers>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

using std::numbers::pi;

constexpr double kRadiansPerDegree = pi / 180;

/// GCJ-02 differs from WGS-84 only within this box around China.
bool isAroundChina(GeoPoint point) {
  return point.longitude >= 72.004 && point.longitude <= 137.8347 && point.latitude >= 0.8293 &&
         point.latitude <= 55.8271;
}

/// Moves a point by metres that are polynomials and sine waves in its distance from 105 E, 35 N.
GeoPoint addGcj02Offset(GeoPoint point) {
  const double x = point.longitude - 105;
  const double y = point.latitude - 35;
  const auto wave = [](double height, double degrees, double period) {
    return height * 2 / 3 * std::sin(2 * pi * degrees / period);
  };
  const double shared = 0.1 * x * y + wave(20, x, 1.0 / 3) + wave(20, x, 1);
  const double root = std::sqrt(std::abs(x));
  const double east = 300 + x + 2 * y + 0.1 * x * x + 0.1 * root + shared +  //
                      wave(20, x, 2) + wave(40, x, 6) + wave(150, x, 24) + wave(300, x, 60);
  const double north = -100 + 2 * x + 3 * y + 0.2 * y * y + 0.2 * root + shared +  //
                       wave(20, y, 2) + wave(40, y, 6) + wave(160, y, 24) + wave(320, y, 60);

  // Metres become degrees on the Krasovsky ellipsoid.
  constexpr double kEquatorRadius = 6'378'245;
  constexpr double kEccentricitySquared = 0.00669342162296594323;
  const double sine = std::sin(point.latitude * kRadiansPerDegree);
  const double flattening = 1 - kEccentricitySquared * sine * sine;
  const double primeVerticalRadius = kEquatorRadius / std::sqrt(flattening);
  const double parallelRadius = primeVerticalRadius * std::cos(point.latitude * kRadiansPerDegree);
  const double meridianRadius = primeVerticalRadius * (1 - kEccentricitySquared) / flattening;
  return {point.longitude + east / parallelRadius / kRadiansPerDegree,
          point.latitude + north / meridianRadius / kRadiansPerDegree};
}

/// Ripples the point's polar coordinates about 0 E, 0 N, and then shifts it.
GeoPoint addBd09Offset(GeoPoint point) {
  constexpr double kFrequency = 3000 * kRadiansPerDegree;
  const auto [x, y] = point;
  const double radius = std::sqrt(x * x + y * y) + 0.00002 * std::sin(y * kFrequency);
  const double angle = std::atan2(y, x) + 0.000003 * std::cos(x * kFrequency);
  return {radius * std::cos(angle) + 0.0065, radius * std::sin(angle) + 0.006};
}

/// The point that `addOffset` takes to `moved`. An offset changes slowly, so each step gains a digit or two.
GeoPoint removeOffset(GeoPoint moved, GeoPoint (*addOffset)(GeoPoint)) {
  constexpr int kMostSteps = 10;
  constexpr double kCloseEnough = 1e-9;
  GeoPoint guess = moved;
  for (int step = 0; step < kMostSteps; ++step) {
    const GeoPoint reached = addOffset(guess);
    const GeoPoint miss{reached.longitude - moved.longitude, reached.latitude - moved.latitude};
    guess = {guess.longitude - miss.longitude, guess.latitude - miss.latitude};
    if (std::abs(miss.longitude) + std::abs(miss.latitude) < kCloseEnough) break;
  }
  return guess;
}

}  // namespace

CoordinateSystem coordinateSystemNamed(std::string_view name) {
  std::string bare = toLowerAscii(trimSpaces(name));
  std::erase_if(bare, [](char c) { return c == '-' || c == '_'; });
  if (bare == "wgs84") return CoordinateSystem::Wgs84;
  if (bare == "gcj02") return CoordinateSystem::Gcj02;
  if (bare == "bd09") return CoordinateSystem::Bd09;
  throw SqlError("`{}` is not a coordinate system", name).withHint("Use 'WGS-84', 'GCJ-02' or 'BD-09'.");
}

GeoPoint convertCoordinates(GeoPoint point, CoordinateSystem from, CoordinateSystem to) {
  if (from == to) return point;
  if (from == CoordinateSystem::Wgs84 && isAroundChina(point)) point = addGcj02Offset(point);
  if (from == CoordinateSystem::Bd09) point = removeOffset(point, addBd09Offset);
  if (to == CoordinateSystem::Wgs84 && isAroundChina(point)) point = removeOffset(point, addGcj02Offset);
  if (to == CoordinateSystem::Bd09) point = addBd09Offset(point);
  return point;
}

}  // namespace osmia::engine
