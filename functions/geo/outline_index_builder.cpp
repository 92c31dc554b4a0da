#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <utility>

#include "functions/geo/outline_index.h"

namespace osmia::engine {
namespace {

/// Threads build the grid in square tiles with 2 to the power of this many cells a side.
constexpr int kTileLevels = 5;
constexpr uint32_t kTileSide = 1 << kTileLevels;

/// A cell with more vertices is split. Edges that only pass through do not count: many outlines may share one, and
/// no split would part them.
constexpr size_t kMostVerticesInLeaf = 8;

constexpr size_t kMostVertices = 100'000'000;
constexpr size_t kMostRuns = 100'000'000;

/// In degrees, a tenth of a millimetre. An edge this near touches a cell, so it does no harm if rounding takes a
/// point to the cell beside its own.
constexpr double kMargin = 1e-9;

struct Bounds {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  GeoPoint least{kInfinity, kInfinity};
  GeoPoint greatest{-kInfinity, -kInfinity};

  void add(GeoPoint point) {
    least = {std::min(least.longitude, point.longitude), std::min(least.latitude, point.latitude)};
    greatest = {std::max(greatest.longitude, point.longitude), std::max(greatest.latitude, point.latitude)};
  }
};

struct Cell {
  GeoPoint centre;
  double halfSide;

  Cell quadrant(uint32_t index) const {
    const double quarter = halfSide / 2;
    return {{centre.longitude + (index % 2 == 0 ? -quarter : quarter),  //
             centre.latitude + (index < 2 ? -quarter : quarter)},
            quarter};
  }

  bool isWestOf(GeoPoint point) const { return point.longitude > centre.longitude + halfSide; }

  /// A bit for each side of the cell that the point lies beyond.
  unsigned sidesPassedBy(GeoPoint point) const {
    const double reach = halfSide + kMargin;
    return (point.longitude < centre.longitude - reach ? 1U : 0U) |
           (point.longitude > centre.longitude + reach ? 2U : 0U) |
           (point.latitude < centre.latitude - reach ? 4U : 0U) | (point.latitude > centre.latitude + reach ? 8U : 0U);
  }

  bool meets(const Bounds& bounds) const { return (sidesPassedBy(bounds.least) & sidesPassedBy(bounds.greatest)) == 0; }

  /// Whether the endless line through two points touches the cell.
  bool meetsLine(GeoPoint from, GeoPoint to) const {
    const double east = to.longitude - from.longitude;
    const double north = to.latitude - from.latitude;
    const double offset = east * (centre.latitude - from.latitude) - north * (centre.longitude - from.longitude);
    return std::abs(offset) <= (halfSide + kMargin) * (std::abs(east) + std::abs(north));
  }
};

}  // namespace

/// Fills one tile of the grid. Its slots count from the start of its own quadrants and runs until it is merged.
class OutlineIndex::TileBuilder {
 public:
  TileBuilder(OutlineIndex& index, uint32_t column, uint32_t row) : index_(index), column_(column), row_(row) {}

  Cell cell() const {
    constexpr double kHalf = kTileSide / 2.0;
    return {{index_.origin_.longitude + (column_ + kHalf) * index_.cellSize_,
             index_.origin_.latitude + (row_ + kHalf) * index_.cellSize_},
            kHalf * index_.cellSize_};
  }

  /// `rings` is a leaf that holds whole rings. `runsInAllTiles` keeps a tangled map from using up the memory.
  void build(const std::vector<Run>& rings, std::atomic<size_t>& runsInAllTiles) {
    RunsByLevel levels;
    narrow(rings, cell(), levels[0]);
    fillGrid(levels.data(), cell(), column_, row_, kTileSide, runsInAllTiles);
  }

  size_t quadrantCount() const { return quadrants_.size(); }

  void mergeIntoIndex() {
    const auto firstQuadrant = static_cast<Slot>(index_.quadrants_.size());
    const auto firstRun = static_cast<Slot>(index_.runs_.size());
    const auto moved = [&](Slot slot) { return slot + (slot & kBranch ? firstQuadrant : slot & kLeaf ? firstRun : 0); };
    for (uint32_t row = row_; row < row_ + kTileSide; ++row) {
      Slot* slots = gridSlot(column_, row);
      std::transform(slots, slots + kTileSide, slots, moved);
    }
    index_.quadrants_.resize(firstQuadrant + quadrants_.size());
    std::ranges::transform(std::exchange(quadrants_, {}), index_.quadrants_.data() + firstQuadrant, moved);
    index_.runs_.resize(firstRun + runs_.size());
    std::ranges::copy(std::exchange(runs_, {}), index_.runs_.data() + firstRun);
  }

 private:
  /// The leaf that each cell on the way down from the tile would be. A function that is given one level uses the
  /// next for the cell's quadrants.
  using RunsByLevel = std::array<std::vector<Run>, 1 + kTileLevels + kMostSplits>;

  Slot* gridSlot(uint32_t column, uint32_t row) const { return &index_.grid_[size_t{row} * index_.columns_ + column]; }

  void fillGrid(std::vector<Run>* level, const Cell& cell, uint32_t column, uint32_t row, uint32_t side,
                std::atomic<size_t>& runsInAllTiles) {
    if (side > 1 && level->size() > 1) {
      const uint32_t half = side / 2;
      for (uint32_t i = 0; i < 4; ++i) {
        narrow(level[0], cell.quadrant(i), level[1]);
        fillGrid(level + 1, cell.quadrant(i), column + i % 2 * half, row + i / 2 * half, half, runsInAllTiles);
      }
      return;
    }
    const size_t runsBefore = runs_.size();
    const Slot slot = buildQuadtree(level, cell, kMostSplits);
    for (uint32_t i = 0; i < side; ++i) std::fill_n(gridSlot(column, row + i), side, slot);
    if (runs_.size() > runsBefore && (runsInAllTiles += runs_.size() - runsBefore) > kMostRuns) {
      throw SqlError("the boundaries are too tangled: their index would hold over {} pieces", kMostRuns);
    }
  }

  Slot buildQuadtree(std::vector<Run>* level, const Cell& cell, int splitsLeft) {
    if (level->size() == 1) return level->front().outline;
    size_t vertexCount = 0;
    for (const Run& run : *level) vertexCount += std::max(run.edgeCount, 1U) - 1;
    if (vertexCount <= kMostVerticesInLeaf || splitsLeft == 0) {
      const auto first = static_cast<Slot>(runs_.size());
      runs_.insert(runs_.end(), level->begin(), level->end());
      return kLeaf | first;
    }
    const auto first = static_cast<Slot>(quadrants_.size());
    quadrants_.resize(first + 4);
    for (uint32_t i = 0; i < 4; ++i) {
      narrow(level[0], cell.quadrant(i), level[1]);
      const Slot slot = buildQuadtree(level + 1, cell.quadrant(i), splitsLeft - 1);
      quadrants_[first + i] = slot;
    }
    return kBranch | first;
  }

  /// Makes the leaf for `cell` from the leaf of a cell around it. Both must agree at the centre of `cell`, which
  /// settles what the dropped edges add up to.
  void narrow(const std::vector<Run>& outer, const Cell& cell, std::vector<Run>& inner) const {
    inner.clear();
    bool restIsOdd = false;
    for (const Run& run : outer) {
      restIsOdd ^= keepTouchingEdges(run, cell, inner);
      if (!run.isLastOfOutline) continue;
      if (!inner.empty() && !inner.back().isLastOfOutline) {
        inner.back().isLastOfOutline = true;
        inner.back().restIsOdd = std::exchange(restIsOdd, false);
      } else if (restIsOdd) {
        // The outline covers the cell, so those after it never get a point.
        inner.push_back({.outline = run.outline, .isLastOfOutline = true, .restIsOdd = true});
        return;
      }
    }
  }

  /// Appends the parts of a run that touch the cell. Returns whether, at its centre, they and the whole run differ.
  bool keepTouchingEdges(const Run& run, const Cell cell, std::vector<Run>& kept) const {
    const GeoPoint* vertices = index_.vertices_.data();
    bool differs = index_.additionsAreOdd(run, cell.centre);
    const auto keep = [&](uint32_t first, uint32_t last) {
      if (first == last) return;
      kept.push_back({first, last - first, run.outline, cell.isWestOf(vertices[first]), cell.isWestOf(vertices[last])});
      differs ^= index_.additionsAreOdd(kept.back(), cell.centre);
    };
    const uint32_t last = run.firstVertex + run.edgeCount;
    uint32_t firstKept = run.firstVertex;
    unsigned toSides = cell.sidesPassedBy(vertices[firstKept]);
    for (uint32_t from = run.firstVertex; from < last; ++from) {
      const unsigned fromSides = std::exchange(toSides, cell.sidesPassedBy(vertices[from + 1]));
      if (fromSides == 0 || toSides == 0) continue;
      if ((fromSides & toSides) == 0 && cell.meetsLine(vertices[from], vertices[from + 1])) continue;
      differs ^= crosses(vertices[from], vertices[from + 1], cell.centre);
      keep(std::exchange(firstKept, from + 1), from);
    }
    keep(firstKept, last);
    return differs;
  }

  OutlineIndex& index_;
  uint32_t column_;
  uint32_t row_;
  std::vector<Slot> quadrants_;
  std::vector<Run> runs_;
};

class OutlineIndex::Builder {
 public:
  Builder(OutlineIndex& index, std::vector<Outline> outlines) : index_(index), outlineCount_(outlines.size()) {
    size_t vertexCount = 0;
    for (const Outline& outline : outlines) {
      for (const Ring& ring : outline) vertexCount += ring.size() + 1;
    }
    if (vertexCount > kMostVertices) throw SqlError("the boundaries have over {} vertices", kMostVertices);
    index_.vertices_.reserve(vertexCount + 1);
    index_.vertices_.push_back({});  // For the runs without edges.
    for (uint32_t i = 0; i < outlineCount_; ++i) {
      for (const Ring& ring : std::exchange(outlines[i], {})) addRing(ring, i);
    }
  }

  void build(const StatementContext& context) {
    layOutGrid();
    std::vector<TileBuilder> tiles;
    for (uint32_t row = 0; row < index_.rows_; row += kTileSide) {
      for (uint32_t column = 0; column < index_.columns_; column += kTileSide) tiles.emplace_back(index_, column, row);
    }
    std::atomic<size_t> runCount = 0;
    context.parallelFor("index outlines", tiles.size(),
                        [&](size_t i) { tiles[i].build(ringsNear(tiles[i].cell()), runCount); });

    size_t quadrantCount = 0;
    for (const TileBuilder& tile : tiles) quadrantCount += tile.quadrantCount();
    index_.quadrants_.reserve(quadrantCount);
    index_.runs_.reserve(runCount);
    for (TileBuilder& tile : tiles) tile.mergeIntoIndex();
  }

 private:
  struct BoundedRing {
    Run edges;
    Bounds bounds;
  };

  void addRing(const Ring& ring, uint32_t outline) {
    if (ring.size() < 3) return;
    PodArray<GeoPoint>& vertices = index_.vertices_;
    const auto first = static_cast<uint32_t>(vertices.size());
    Bounds bounds;
    for (const GeoPoint point : ring) {
      if (vertices.size() == first || point != vertices.back()) vertices.push_back(point);
      bounds.add(point);
    }
    if (ring.back() != ring.front()) vertices.push_back(ring.front());
    rings_.push_back({{first, static_cast<uint32_t>(vertices.size()) - first - 1, outline}, bounds});
    bounds_.add(bounds.least);
    bounds_.add(bounds.greatest);
  }

  /// The finest grid of whole tiles with up to two cells for each vertex. Its size is capped to stay in the cache.
  void layOutGrid() {
    constexpr double kSmallestCell = 1.0 / (1 << 16);
    const auto mostCells = static_cast<double>(std::clamp<size_t>(2 * index_.vertices_.size(), 1 << 14, 1 << 22));
    if (rings_.empty()) bounds_.add({});
    for (index_.cellSize_ = kSmallestCell;; index_.cellSize_ *= 2) {
      const double tileSize = index_.cellSize_ * kTileSide;
      index_.origin_ = {std::floor(bounds_.least.longitude / tileSize) * tileSize,
                        std::floor(bounds_.least.latitude / tileSize) * tileSize};
      const auto cellsFor = [&](double length) { return (std::floor((length + kMargin) / tileSize) + 1) * kTileSide; };
      const double columns = cellsFor(bounds_.greatest.longitude - index_.origin_.longitude);
      const double rows = cellsFor(bounds_.greatest.latitude - index_.origin_.latitude);
      index_.columns_ = static_cast<uint32_t>(columns);
      index_.rows_ = static_cast<uint32_t>(rows);
      if (columns * rows <= mostCells) break;
    }
    index_.grid_.resize(size_t{index_.columns_} * index_.rows_ + 1);
    index_.grid_.back() = outlineCount_;
  }

  /// A leaf of whole rings. Any ray from outside a ring's bounds crosses it an even number of times.
  std::vector<Run> ringsNear(const Cell& cell) const {
    std::vector<Run> runs;
    for (const BoundedRing& ring : rings_) {
      if (cell.meets(ring.bounds)) runs.push_back(ring.edges);
    }
    runs.push_back({.outline = outlineCount_, .isLastOfOutline = true, .restIsOdd = true});
    for (size_t i = 0; i + 1 < runs.size(); ++i) runs[i].isLastOfOutline = runs[i].outline != runs[i + 1].outline;
    return runs;
  }

  OutlineIndex& index_;
  uint32_t outlineCount_;
  std::vector<BoundedRing> rings_;
  Bounds bounds_;
};

OutlineIndex::OutlineIndex(std::vector<Outline> outlines, const StatementContext& context) {
  Builder(*this, std::move(outlines)).build(context);
}

}  // namespace osmia::engine
