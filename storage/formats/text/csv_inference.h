#pragma once

#include "storage/formats/text/delimited_source.h"

namespace osmia::engine {

struct CsvInference {
  /// Otherwise every column is a string, and only the start of the files is read.
  bool infersTypes = false;
  /// Whether dates and timestamps that start with their year get those types without a declared pattern.
  bool prefersDates = false;
};

/// Names the columns after the first row, and gives each the narrowest type that holds all of its cells. Warns if the
/// files seem to need another option.
Schema inferCsvSchema(const std::vector<FileInfo>& files, const DelimitedLayout& layout, CsvInference wanted,
                      const StatementContext& context);

}  // namespace osmia::engine
