#pragma once

#include "storage/formats/avro/scalar_readers.h"

// Three descriptions meet when a file is read: the schema that it was written with, the reader's schema if the table
// has one, and the table's columns. The first two are resolved as Avro's specification says, with aliases, defaults and
// promotions. The columns then find their fields in the result, as in Spark.

namespace osmia::engine::avro {

struct ReadTarget {
  /// Null if the table has none.
  const RowSchema* readerSchema = nullptr;
  const Schema& table;
  /// The positions in `table` of the columns to read.
  const std::vector<size_t>& columns;
  bool matchesByPosition = false;
  TimeRules times;
};

/// Reads a row into a struct of the wanted columns. Both schemas outlive it. Throws if they cannot be resolved.
ReadValue makeRowReader(const RowSchema& writerSchema, const ReadTarget& target);

}  // namespace osmia::engine::avro
