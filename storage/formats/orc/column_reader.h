#pragma once

#include "storage/formats/orc/value_reader.h"

namespace osmia::engine::orc {

/// Reads the rows of a column in one stripe: its values, spread out between its NULLs. The column of a field has a row
/// for each struct that is not NULL, and that of a list's elements has a row for each element.
class ColumnReader {
 public:
  /// Of a table's column, or of a part of one. Both arguments outlive it.
  ColumnReader(const StripeInput& input, const ColumnPlan& plan) : ColumnReader(input, plan, plan.enclosingStructs) {}
  /// The same as it is seen from outside these structs.
  ColumnReader(const StripeInput& input, const ColumnPlan& plan, std::span<const uint32_t> enclosingStructs);

  VectorPtr read(size_t count);
  void skip(size_t count);
  /// For a stripe that has a row index.
  void seek(size_t group);

 private:
  const Stripe& stripe_;
  const Type& type_;
  uint32_t id_ = 0;
  /// Nothing if no row is NULL.
  std::optional<BitDecoder> isPresent_;
  /// Null if the file lacks the column.
  std::unique_ptr<ValueReader> values_;
};

}  // namespace osmia::engine::orc
