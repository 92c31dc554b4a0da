#pragma once

#include <string>

#include "core/vector/vector.h"

// Order, equality and hashes of values of any type, as ORDER BY and GROUP BY see them: NULL equals NULL and comes
// first, NaN equals NaN and comes last, and -0.0 equals 0.0.

namespace osmia::engine {

/// Negative, zero or positive. The two vectors have the same type.
int compareRows(const Vector& left, size_t leftRow, const Vector& right, size_t rightRow);

inline bool equalRows(const Vector& left, size_t leftRow, const Vector& right, size_t rightRow) {
  return compareRows(left, leftRow, right, rightRow) == 0;
}

uint64_t hashRow(const Vector& vector, size_t row);

/// Sets hashes[i] to a hash of row i of all the columns.
void hashRows(std::span<const VectorPtr> columns, size_t rowCount, uint64_t* hashes);

}  // namespace osmia::engine
