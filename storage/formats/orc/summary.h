#pragma once

#include "core/vector/value.h"
#include "storage/formats/orc/file_schema.h"

namespace osmia::engine::orc {

/// The statistics that are written for a column of a row group, a stripe or a file.
struct Summary {
  /// Of some values of a flat vector without NULLs. Dates are the file's, and timestamps are its wall clock's.
  static Summary of(const Vector& values, size_t begin, size_t end);

  void add(const Summary& other);
  MessageWriter toMessage(ColumnKind kind) const;

  uint64_t valueCount = 0;
  bool hasNull = false;
  /// A NaN counts for neither.
  std::optional<Value> least = {};
  std::optional<Value> greatest = {};
  /// Of floating-point numbers, where it is what tells readers of a NaN.
  double floatingSum = 0;
  /// Of booleans, of integers, or of the sizes of strings.
  Int128 sum = 0;
};

}  // namespace osmia::engine::orc
