#include "functions/geo/outline_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <random>

#include "functions/geo/shapes.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

std::vector<uint32_t> locateAll(const std::vector<Outline>& outlines, const std::vector<GeoPoint>& points) {
  std::vector<double> longitudes;
  std::vector<double> latitudes;
  for (const GeoPoint point : points) {
    longitudes.push_back(point.longitude);
    latitudes.push_back(point.latitude);
  }
  std::vector<uint32_t> found(points.size());
  OutlineIndex(outlines, TestContext().statement)
      .locate(longitudes.data(), latitudes.data(), points.size(), found.data());
  return found;
}

void expectSameAsBoost(const std::vector<Outline>& outlines, const std::vector<GeoPoint>& points) {
  const std::vector<Area> areas(outlines.begin(), outlines.end());
  const std::vector<uint32_t> found = locateAll(outlines, points);
  size_t insideCount = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    const auto first = std::ranges::find_if(areas, [&](const Area& area) { return area.contains(points[i]); });
    ASSERT_EQ(found[i], first - areas.begin()) << "at " << points[i].longitude << ", " << points[i].latitude;
    insideCount += first != areas.end() ? 1 : 0;
  }
  EXPECT_GT(insideCount, points.size() / 10);
  EXPECT_LT(insideCount, points.size());
}

class RandomShapes {
 public:
  explicit RandomShapes(int seed) : random_(seed) {}

  double between(double least, double greatest) { return std::uniform_real_distribution(least, greatest)(random_); }
  int below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }

  GeoPoint near(GeoPoint centre, double reach) {
    return {centre.longitude + between(-reach, reach), centre.latitude + between(-reach, reach)};
  }

  /// A jagged loop, which runs either way and may be left open.
  Ring star(GeoPoint centre, double radius, int vertexCount) {
    Ring ring;
    for (int i = 0; i < vertexCount; ++i) {
      const double angle = 2 * std::numbers::pi * i / vertexCount;
      const double length = radius * between(0.6, 1);
      ring.push_back({centre.longitude + length * std::cos(angle), centre.latitude + length * std::sin(angle)});
    }
    if (below(2) == 0) ring.push_back(ring.front());
    if (below(2) == 0) std::ranges::reverse(ring);
    return ring;
  }

  /// A star with a hole, an island in that, and a small tangle that crosses itself.
  Outline outline(GeoPoint centre, double radius) {
    Outline rings{star(centre, radius, 3 + below(400)),
                  star(centre, radius / 2, 3 + below(100)),
                  star(centre, radius / 1000, 3 + below(100)),
                  {}};
    const GeoPoint tangle = near(centre, radius);
    for (int i = 0; i < 30; ++i) rings.back().push_back(near(tangle, radius / 5));
    return rings;
  }

 private:
  std::mt19937 random_;
};

TEST(OutlineIndex, AgreesWithBoostOnRandomPolygonsWithHoles) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    RandomShapes random(seed);
    const GeoPoint middle = random.near({0, 0}, 50);
    const double size = std::pow(10, random.between(-2, 1));
    std::vector<Outline> outlines(1 + seed);
    for (Outline& outline : outlines)
      outline = random.outline(random.near(middle, size), size * random.between(0.1, 1));

    std::vector<GeoPoint> points;
    for (int i = 0; i < 2000; ++i) {
      const Ring& ring = outlines[random.below(1 + seed)][random.below(4)];
      const GeoPoint vertex = ring[random.below(static_cast<int>(ring.size()))];
      const GeoPoint nearby = random.near(vertex, size * std::pow(10, random.between(-7, -1)));
      points.insert(points.end(), {random.near(middle, 2 * size), nearby, {nearby.longitude, vertex.latitude}});
    }
    expectSameAsBoost(outlines, points);
  }
}

// Cells are powers of two in size, so here vertices, edges and points fall exactly on their sides and centres.
TEST(OutlineIndex, AgreesWithBoostOnALattice) {
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    RandomShapes random(seed);
    const double step = std::ldexp(1, -seed);
    std::vector<Outline> outlines(4, Outline(1));
    for (Outline& outline : outlines) {
      GeoPoint vertex{step * random.below(32), step * random.below(32)};
      for (int i = 0; i < 100; ++i) {
        outline[0].push_back(vertex);
        (i % 2 == 0 ? vertex.longitude : vertex.latitude) = step * random.below(32);
      }
      outline[0].push_back({outline[0].back().longitude, outline[0].front().latitude});
    }
    outlines.push_back({{{-80, -80}, {-79, -80}, {-79, -79}}});  // Keeps the grid coarse, so that quadtrees grow.
    std::vector<GeoPoint> points;
    for (int i = 0; i < 3000; ++i) points.push_back({step * random.below(66) / 2, step * random.below(66) / 2});
    expectSameAsBoost(outlines, points);
  }
}

TEST(OutlineIndex, LeavesNoGapOnASharedEdge) {
  const GeoPoint south{100.123456, 20.654321};
  const GeoPoint north{101.777777, 23.111111};
  std::vector<GeoPoint> points;
  for (int i = 1; i < 1000; ++i) {
    points.push_back({std::lerp(south.longitude, north.longitude, i / 1000.0),
                      std::lerp(south.latitude, north.latitude, i / 1000.0)});
  }
  const std::vector<uint32_t> found = locateAll({{{south, north, {99, 22}}}, {{north, south, {103, 22}}}}, points);
  EXPECT_EQ(std::ranges::count(found, 2), 0);
}

TEST(OutlineIndex, TakesManyCopiesOfOneOutline) {
  const std::vector<Outline> copies(100, {{{0, 0}, {40, 1}, {20, 30}}});
  EXPECT_EQ(locateAll(copies, {{20, 10}, {20, 0.51}, {20, 0.49}}), (std::vector<uint32_t>{0, 0, 100}));
}

TEST(OutlineIndex, FindsNothingForPointsThatAreNotNumbers) {
  const std::vector<Outline> world{{{{-180, -90}, {180, -90}, {180, 90}, {-180, 90}}}};
  EXPECT_EQ(locateAll(world, {{NAN, 0}, {0, NAN}, {INFINITY, 0}, {0, -1e300}, {0, 0}}),
            (std::vector<uint32_t>{1, 1, 1, 1, 0}));
}

TEST(OutlineIndex, TakesOutlinesWithoutArea) {
  const std::vector<Outline> outlines{{}, {{}}, {{{1, 1}, {2, 2}}}, {{{1, 1}, {1, 1}, {1, 1}}}};
  EXPECT_EQ(locateAll(outlines, {{1, 1}, {0, 0}}), (std::vector<uint32_t>{4, 4}));
  EXPECT_EQ(locateAll({}, {{0, 0}}), std::vector<uint32_t>{0});
}

}  // namespace
}  // namespace osmia::engine
