#pragma once

#include "core/vector/vector.h"

// What the hand-written accumulators share: input without NULLs or encodings, and tallies for each group.

namespace osmia::engine {

/// The rows of a batch whose argument is not NULL.
class PresentRows {
 public:
  PresentRows(Rows groups, const VectorPtr& argument);

  Rows groups() const { return groups_; }
  /// In any encoding.
  const VectorPtr& values() const { return values_; }

 private:
  Selection keptGroups_;
  Rows groups_;
  VectorPtr values_;
};

/// Rows begin to end - 1 that are not NULL, as a flat vector.
VectorPtr presentValues(const VectorPtr& argument, size_t begin, size_t end);

/// A range with fewer rows than this, as in a window, is not worth allocating for.
inline constexpr size_t kShortRange = 64;

/// Adds one to counts[group] for each of the groups.
void countRows(Rows groups, PodArray<int64_t>& counts);

/// Which groups have had no value yet.
class EmptyGroups {
 public:
  void resize(size_t groupCount) { isEmpty_.resize(groupCount, 1); }
  void fill(uint32_t group) { isEmpty_[group] = 0; }
  /// Costs nothing once every group is filled.
  void fill(Rows groups);

  bool isEmpty(size_t group) const { return isEmpty_[group] != 0; }
  /// The NULL bytes for a vector with a row for each of some groups.
  Buffer nulls(size_t firstGroup, size_t count) const;

 private:
  PodArray<uint8_t> isEmpty_;
  size_t firstEmpty_ = 0;  // All before it are filled.
};

/// A flat vector with a copy of some states.
template <typename T>
std::shared_ptr<Vector> copyStates(const Type& type, const PodArray<T>& states, size_t firstGroup, size_t count) {
  const std::string_view bytes(reinterpret_cast<const char*>(states.data() + firstGroup), count * sizeof(T));
  return Vector::flat(type, count, Buffer::copyOf(bytes));
}

/// The elements of a vector of arrays, each with the group of its array. The values are in any encoding.
struct GroupedElements {
  Selection groups;
  VectorPtr values;

  GroupedElements(Rows arrayGroups, const Vector& arrays);
};

/// Adds valueOfRow(i) to totals[groups[i]]. With few groups, successive rows would wait for each other's additions,
/// so they take turns among several copies of the totals.
template <typename Total, typename ValueOfRow>
void addToTotals(Rows groups, PodArray<Total>& totals, ValueOfRow valueOfRow) {
  constexpr size_t kCopies = 4;
  constexpr size_t kFewGroups = 32;
  const uint32_t* __restrict groupOf = groups.data();
  Total* __restrict out = totals.data();
  const size_t count = groups.size();
  size_t row = 0;
  if (totals.size() <= kFewGroups && count >= 8 * kFewGroups) {
    Total copies[kFewGroups][kCopies] = {};
    for (; row + kCopies <= count; row += kCopies) {
#pragma GCC unroll 4
      for (size_t copy = 0; copy < kCopies; ++copy) copies[groupOf[row + copy]][copy] += valueOfRow(row + copy);
    }
    for (size_t group = 0; group < totals.size(); ++group) {
      for (const Total& part : copies[group]) out[group] += part;
    }
  }
  for (; row < count; ++row) out[groupOf[row]] += valueOfRow(row);
}

}  // namespace osmia::engine
