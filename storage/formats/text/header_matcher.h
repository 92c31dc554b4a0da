#pragma once

#include <mutex>

#include "storage/formats/text/delimited_rows.h"

namespace osmia::engine {

/// As in Spark, a column with no name is called after its position, which is also added to names that repeat.
std::vector<std::string> nameColumns(const std::vector<std::string>& header);

/// Which column each name in a table's headers has been read into. Files with names of their own are read by position,
/// which is wrong for one of two that order the same names differently. Thread-safe.
class HeaderNames {
 public:
  /// Throws if the name has been read into another column.
  void note(const std::string& name, const std::string& column, const std::string& path);

 private:
  struct Use {
    std::string column;
    std::string path;
  };

  std::mutex mutex_;
  std::map<std::string, Use> uses_;
};

/// Finds the table's columns among the cells of CSV files that have headers, so that the order of a file's columns does
/// not matter. Thread-safe.
///
/// A table may call its columns otherwise than the files do. Then the first file is read by position, as in Spark, and
/// its header gives the names to look for in the others.
class HeaderMatcher {
 public:
  /// `firstFiles` is only read if a header lacks one of the names.
  HeaderMatcher(std::vector<std::string> columnNames, std::shared_ptr<HeaderNames> seen,
                std::shared_ptr<TextFiles> firstFiles)
      : columnNames_(std::move(columnNames)), seen_(std::move(seen)), firstFiles_(std::move(firstFiles)) {}

  /// Tells the rows of a chunk where each column is. Throws if the file's header leaves that in doubt.
  void arrange(DelimitedRows& rows, const TextChunk& chunk, const ProblemLog& problems);

 private:
  const std::vector<std::string>& namesInFirstFile(const ProblemLog& problems);

  std::vector<std::string> columnNames_;
  std::shared_ptr<HeaderNames> seen_;
  std::shared_ptr<TextFiles> firstFiles_;
  std::mutex mutex_;
  std::optional<std::vector<std::string>> namesInFirstFile_;
};

}  // namespace osmia::engine
