#pragma once

#include "storage/formats/text/cell_source.h"
#include "storage/formats/text/dialect.h"

namespace osmia::engine {

/// All that tells Hive's text, the CSV formats and plain lines apart when they are read.
struct DelimitedLayout {
  LineOptions lines;
  Dialect dialect;
  CellRules rules;
  MalformedRows malformed = MalformedRows::Keep;
  /// Whether a header must name the table's columns.
  bool checksHeader = false;

  /// `lines`, with chunks that never end inside quotes or before the header.
  LineOptions recordLines() const;
};

/// Warns of rows with too few or too many cells, and of other signs that the layout is not that of the files.
std::unique_ptr<MorselSource> readDelimited(std::vector<FileInfo> files, const Schema& schema,
                                            const ScanRequest& request, const DelimitedLayout& layout,
                                            const StatementContext& context);

}  // namespace osmia::engine
