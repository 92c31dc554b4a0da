#pragma once

#include "core/vector/vector.h"

// Between BOOLEAN vectors and sorted lists of rows.

namespace osmia::engine {

/// The rows that are TRUE.
Selection selectTrue(const Vector& booleans);

/// Replaces each position in `positions` with the element of `rows` that it names.
void translateRows(Selection& positions, Rows rows);

/// Removes from `rows` the elements at the sorted `positions`.
void removePositions(Selection& rows, Rows positions);

/// Puts a vector together from parts that each cover some of its rows.
class VectorAssembler {
 public:
  explicit VectorAssembler(size_t size) : size_(size) {}

  /// Row i of `values` becomes row rows[i]. A later part overrides an earlier one.
  void add(const VectorPtr& values, Rows rows);
  /// Every row has been covered.
  VectorPtr finish(const Type& type);

 private:
  size_t size_;
  std::vector<VectorPtr> parts_;
  size_t partRows_ = 0;
  bool allConstant_ = true;
  Selection sourceOfRow_{size_};
};

}  // namespace osmia::engine
