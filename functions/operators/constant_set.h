#pragma once

#include "core/vector/vector.h"

namespace osmia::engine {

/// The items of an IN list, made ready for lookups. Threads share it.
class ConstantSet {
 public:
  /// `items` is flat, and may hold NULLs and repeats.
  explicit ConstantSet(VectorPtr items);

  /// For each row of `values`, which are of the items' type: TRUE if it is an item, else NULL if it or an item is
  /// NULL, else FALSE.
  VectorPtr test(const VectorPtr& values) const;
  bool holdsNull() const { return holdsNull_; }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  bool tryBuildTable(Rows present);
  void buildHashSlots(Rows present);
  void testByTable(const Vector& values, Vector& result) const;
  void testByHash(const Vector& values, Vector& result) const;
  /// The slot of the item for which `matches` is true, or else an empty one.
  template <typename Matches>
  uint32_t& findSlot(uint64_t hash, const Matches& matches) const;

  VectorPtr items_;
  bool holdsNull_;
  /// For integers that lie close together: a byte for each from least_ on, then a 0 that stands for all others.
  PodArray<uint8_t> table_;
  int64_t least_ = 0;
  /// For anything else: rows of items_, placed by the top bits of their hashes.
  Selection slots_;
  int hashShift_ = 0;
};

}  // namespace osmia::engine
