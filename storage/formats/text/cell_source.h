#pragma once

#include "storage/formats/file_format.h"
#include "storage/formats/text/cell_rules.h"
#include "storage/formats/text/problem_log.h"
#include "storage/formats/text/split_rows.h"

namespace osmia::engine {

/// What becomes of a row that does not fit the table: Spark's option `mode`.
enum class MalformedRows : uint8_t { Keep, Drop, Fail };

/// How to read a table whose rows are cells of text.
struct CellScan {
  Schema schema;
  /// As in ScanRequest.
  std::vector<size_t> columns;
  LineOptions lines;
  CellRules rules;
  MalformedRows malformed = MalformedRows::Keep;
  /// As in ScanRequest. It is set here for what cells lose, and by `split` for what rows lose.
  std::shared_ptr<std::atomic<bool>> hasLostData = nullptr;
  /// Any number of threads call it at once. The chunk outlives the result.
  std::function<std::unique_ptr<SplitRows>(const TextChunk& chunk, ProblemLog& problems)> split;
};

/// Parses a column only when it is asked for, and logs the cells that do not fit.
std::unique_ptr<MorselSource> readCells(std::vector<FileInfo> files, CellScan scan, const StatementContext& context);

}  // namespace osmia::engine
