#pragma once

#include "storage/formats/text/cell_source.h"
#include "storage/formats/text/dialect.h"
#include "storage/formats/text/header_matcher.h"

namespace osmia::engine {

/// All that tells Hive's text, the CSV formats and plain lines apart when they are read.
struct DelimitedLayout {
  LineOptions lines;
  Dialect dialect;
  CellRules rules;
  MalformedRows malformed = MalformedRows::Keep;
  /// Whether a header must name the table's columns.
  bool checksHeader = false;
  /// Shared by the copies of a layout, and so by the partitions of a table.
  std::shared_ptr<HeaderNames> headerNames = std::make_shared<HeaderNames>();
  /// Takes the place of `dialect` in files that are named as Spark names its output.
  std::optional<Dialect> dialectOfSparkFiles;

  /// `lines`, with each file's dialect if chunks cannot be cut without it.
  LineOptions recordLines() const;
  /// For a chunk that was cut by those options.
  const Dialect& dialectOf(const TextChunk& chunk) const { return chunk.dialect ? *chunk.dialect : dialect; }
};

/// Warns of rows with too few or too many cells, and of other signs that the layout is not that of the files.
std::unique_ptr<MorselSource> readDelimited(std::vector<FileInfo> files, const Schema& schema,
                                            const ScanRequest& request, const DelimitedLayout& layout,
                                            const StatementContext& context);

}  // namespace osmia::engine
