#pragma once

#include "storage/formats/columnar_files.h"
#include "storage/formats/orc/orc_file.h"
#include "storage/formats/value_conversion.h"

namespace osmia::engine::orc {

/// How a column of a table, or a part of one, is read from one file.
struct ColumnPlan {
  Type type;
  /// Null if the file lacks it or the query does not use it, so that it reads as NULL.
  const FileColumn* source = nullptr;
  /// Of a leaf that has another type in the file.
  ConversionStep conversion = {};
  /// Whether the file's statistics, once they are converted, hold for the converted values.
  bool keepsBounds = true;
  /// One for each child of the type.
  std::vector<ColumnPlan> children = {};
  /// Of a table's column: the structs that it is a field of, from the root down. Where one is NULL, it has no value.
  std::vector<uint32_t> enclosingStructs = {};
  /// A BIGINT without a source that is the number of each row in the file, from 0.
  bool isRowNumber = false;
};

/// Plans the columns of `table` that a request names, as fields of `row`, which is the file's root or a field of that.
/// Finds them by name, ignoring case, or by position if the options say so or the file has no real names. Throws an
/// error that names the file if one cannot be read as its type. The file outlives the plans.
std::vector<ColumnPlan> planColumns(const OrcFile& file, const FileColumn& row, const Schema& table,
                                    const ScanRequest& request);

}  // namespace osmia::engine::orc
