#include "functions/geo/outline_index.h"

#include <algorithm>
#include <array>

// A look-up waits for memory far longer than it computes. So a group of points takes each step together: one loop
// asks for what the step will read, and the next reads it.

namespace osmia::engine {

void OutlineIndex::locate(const double* longitudes, const double* latitudes, size_t count, uint32_t* outlines) const {
  for (size_t begin = 0; begin < count; begin += kGroupSize) {
    const size_t size = std::min(kGroupSize, count - begin);
    findSlots(longitudes + begin, latitudes + begin, size, outlines + begin);
    searchLeaves(longitudes + begin, latitudes + begin, size, outlines + begin);
  }
}

/// Takes each point down to an answer or a leaf.
void OutlineIndex::findSlots(const double* longitudes, const double* latitudes, size_t count, Slot* slots) const {
  // Positions count the smallest cells: the high bits choose the grid cell, and each low bit a quadrant.
  std::array<uint32_t, kGroupSize> eastings;
  std::array<uint32_t, kGroupSize> northings;
  const double scale = (1 << kMostSplits) / cellSize_;
  const double width = columns_ << kMostSplits;
  const double height = rows_ << kMostSplits;
  const GeoPoint origin = origin_;
  const uint32_t columns = columns_;
  const Slot* grid = grid_.data();
  for (size_t i = 0; i < count; ++i) {
    const double east = (longitudes[i] - origin.longitude) * scale;
    const double north = (latitudes[i] - origin.latitude) * scale;
    const bool isInGrid = east >= 0 && east < width && north >= 0 && north < height;
    eastings[i] = static_cast<uint32_t>(isInGrid ? east : 0);
    northings[i] = static_cast<uint32_t>(isInGrid ? north : height);
    slots[i] = (northings[i] >> kMostSplits) * columns + (eastings[i] >> kMostSplits);
    __builtin_prefetch(grid + slots[i]);
  }

  std::array<uint32_t, kGroupSize> atBranch;
  size_t branchCount = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const Slot slot = slots[i] = grid[slots[i]];
    atBranch[branchCount] = i;
    branchCount += (slot & kBranch) != 0 ? 1 : 0;
  }

  const Slot* quadrants = quadrants_.data();
  for (int bit = kMostSplits - 1; branchCount > 0; --bit) {
    for (const uint32_t i : std::span(atBranch).first(branchCount)) {
      slots[i] = (slots[i] & kPositionMask) + (northings[i] >> bit & 1) * 2 + (eastings[i] >> bit & 1);
      __builtin_prefetch(quadrants + slots[i]);
    }
    size_t stillAtBranch = 0;
    for (const uint32_t i : std::span(atBranch).first(branchCount)) {
      const Slot slot = slots[i] = quadrants[slots[i]];
      atBranch[stillAtBranch] = i;
      stillAtBranch += (slot & kBranch) != 0 ? 1 : 0;
    }
    branchCount = stillAtBranch;
  }
}

/// Replaces each leaf with its answer.
void OutlineIndex::searchLeaves(const double* longitudes, const double* latitudes, size_t count, Slot* slots) const {
  std::array<uint32_t, kGroupSize> atLeaf;
  size_t leafCount = 0;
  for (uint32_t i = 0; i < count; ++i) {
    atLeaf[leafCount] = i;
    leafCount += (slots[i] & kLeaf) != 0 ? 1 : 0;
  }
  const std::span<const uint32_t> points(atLeaf.data(), leafCount);
  const auto runsOf = [&](uint32_t i) { return &runs_[slots[i] & kPositionMask]; };

  for (const uint32_t i : points) {
    __builtin_prefetch(runsOf(i));
    __builtin_prefetch(runsOf(i) + 2);
  }
  for (const uint32_t i : points) {
    // Every leaf has two runs or more, and most have one for each side of a border.
    for (const Run& run : std::span(runsOf(i), 2)) {
      const GeoPoint* first = &vertices_[run.firstVertex];
      __builtin_prefetch(first);
      __builtin_prefetch(first + run.edgeCount / 2);
      __builtin_prefetch(first + run.edgeCount);
    }
  }
  for (const uint32_t i : points) slots[i] = searchLeaf(runsOf(i), {longitudes[i], latitudes[i]});
}

uint32_t OutlineIndex::searchLeaf(const Run* run, GeoPoint point) const {
  for (bool isOdd = false;; ++run) {
    const GeoPoint* vertex = &vertices_[run->firstVertex];
    for (uint32_t edge = 0; edge < run->edgeCount; ++edge) isOdd ^= crosses(vertex[edge], vertex[edge + 1], point);
    isOdd ^= additionsAreOdd(*run, point);
    if (isOdd && run->isLastOfOutline) return run->outline;
  }
}

}  // namespace osmia::engine
