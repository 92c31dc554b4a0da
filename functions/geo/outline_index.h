#pragma once

#include <span>

#include "core/base/buffer.h"
#include "core/runtime/statement_context.h"
#include "functions/geo/geo_point.h"

namespace osmia::engine {

/// Finds the first of many outlines that contains a point. It is exact: it tests the real edges.
///
/// A grid covers the outlines, with a quadtree under each cell that holds many vertices. A cell that no border
/// touches holds its answer, and any other leaf holds the runs of edges that touch it.
///
/// A point is in an outline if a ray from it to the east crosses an odd number of edges. A leaf counts them without
/// the far edges:
/// 1. Give each edge one more crossing for each of its ends that lies east of the cell and north of the point. Every
///    vertex ends two edges, so the sum stays odd or even.
/// 2. Counted so, an edge that does not touch the cell gives the same for all points of the cell. One bit for each
///    outline stands for all such edges.
/// 3. Within a run the additions cancel, which leaves those for its two ends.
///
/// A point on an edge belongs to the side east of it, or north of it if the edge is level.
class OutlineIndex {
 public:
  /// Every vertex is on the Earth.
  OutlineIndex(std::vector<Outline> outlines, const StatementContext& context);

  /// For each point, the position of the first outline that contains it, or else the number of outlines.
  void locate(const double* longitudes, const double* latitudes, size_t count, uint32_t* outlines) const;

 private:
  class Builder;
  class TileBuilder;

  /// What a cell holds: its kind in the top bits, over an outline or a position in quadrants_ or runs_.
  using Slot = uint32_t;
  static constexpr Slot kBranch = 1U << 31;
  static constexpr Slot kLeaf = 1U << 30;
  static constexpr Slot kPositionMask = kLeaf - 1;

  /// The levels of a quadtree.
  static constexpr int kMostSplits = 12;
  /// The points that go through each step of a look-up together.
  static constexpr size_t kGroupSize = 512;

  /// Consecutive edges of one ring. A leaf lists its runs in the order of their outlines, and ends with a run of no
  /// edges for the outline that covers all of the cell, or for the lack of one.
  struct Run {
    uint32_t firstVertex = 0;
    uint32_t edgeCount = 0;
    uint32_t outline : 28 = 0;
    bool startsEastOfCell : 1 = false;
    bool endsEastOfCell : 1 = false;
    bool isLastOfOutline : 1 = false;
    /// On an outline's last run: whether its edges that do not touch the cell add up to an odd number.
    bool restIsOdd : 1 = false;
  };

  /// Whether the ray from `point` to the east crosses the edge. Both directions of an edge round alike, so no point
  /// falls between two neighbours.
  static bool crosses(GeoPoint from, GeoPoint to, GeoPoint point) {
    const bool fromIsNorth = from.latitude > point.latitude;
    if (fromIsNorth == (to.latitude > point.latitude)) return false;
    const double turn = (from.longitude - point.longitude) * (to.latitude - point.latitude) -
                        (to.longitude - point.longitude) * (from.latitude - point.latitude);
    return (fromIsNorth ? -turn : turn) > 0;
  }

  /// Whether what a run counts besides the crossings of its own edges is odd.
  bool additionsAreOdd(const Run& run, GeoPoint point) const {
    const bool atStart = run.startsEastOfCell & (vertices_[run.firstVertex].latitude > point.latitude);
    const bool atEnd = run.endsEastOfCell & (vertices_[run.firstVertex + run.edgeCount].latitude > point.latitude);
    return run.restIsOdd ^ atStart ^ atEnd;
  }

  void findSlots(const double* longitudes, const double* latitudes, size_t count, Slot* slots) const;
  void searchLeaves(const double* longitudes, const double* latitudes, size_t count, Slot* slots) const;
  uint32_t searchLeaf(const Run* run, GeoPoint point) const;

  /// The south-west corner of the grid.
  GeoPoint origin_;
  /// The side of a grid cell in degrees: a power of two.
  double cellSize_ = 1;
  uint32_t columns_ = 0;
  uint32_t rows_ = 0;
  /// Row by row from the south, and then one slot for all points outside the grid.
  PodArray<Slot> grid_;
  /// Four for each branch: south-west, south-east, north-west, north-east.
  PodArray<Slot> quadrants_;
  PodArray<Run> runs_;
  /// Ring after ring, each ending with its first point.
  PodArray<GeoPoint> vertices_;
};

}  // namespace osmia::engine
