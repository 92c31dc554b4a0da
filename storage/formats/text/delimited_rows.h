#pragma once

#include "storage/formats/text/dialect.h"
#include "storage/formats/text/problem_log.h"
#include "storage/formats/text/split_rows.h"

namespace osmia::engine {

/// Indexes where every cell of a chunk ends, so that any column can then be read without looking at the others.
class DelimitedRows final : public SplitRows {
 public:
  static constexpr size_t kNoCell = SIZE_MAX;

  /// `columnCount` is that of the table. Throws, through `problems`, if the quotes are broken.
  DelimitedRows(const TextChunk& chunk, const Dialect& dialect, size_t columnCount, const ProblemLog& problems);

  size_t size() const override { return rows_.size(); }
  std::string_view line(size_t row) const override { return lineOf(rows_[row]); }
  void readCells(size_t column, size_t firstRow, std::span<Cell> cells, Arena& arena) const override;

  /// From now on, column `i` is read from the cell `cellOfColumn[i]` of rows that have `width` cells.
  void arrangeColumns(std::vector<size_t> cellOfColumn, size_t width);
  /// How many cells a row should have.
  size_t width() const { return columnCount_; }

  size_t cellCount(size_t row) const { return rows_[row].cellCount; }
  /// Whether all of a row's cells from `column` on are empty, as after a separator that ends the line.
  bool isEmptyFrom(size_t row, size_t column) const;
  /// As it stands in the line, before any quote. Not for a row's first cell.
  bool startsWithSpace(size_t row, size_t cell) const;
  /// All of a row's cells, without quotes or the spaces around them.
  std::vector<std::string> readNames(size_t row) const;

  /// Whether a line that is not blank was left out, as a row with nothing but separators.
  bool hasSkippedEmptyRows() const { return hasSkippedEmptyRows_; }

  /// `isRemoved` sees the row numbers from before the call.
  template <typename Predicate>
  void removeRows(Predicate isRemoved) {
    size_t kept = 0;
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (!isRemoved(row)) rows_[kept++] = rows_[row];
    }
    rows_.resize(kept);
  }

 private:
  struct Row {
    /// The position in ends_ of its first cell.
    uint32_t firstCell;
    uint32_t cellCount;
  };

  void findCellEnds();
  void dropInnerLineFeeds(const TextChunk& chunk);
  void dropFalseEnds(const TextChunk& chunk, const ProblemLog& problems);
  void findRows();
  std::string_view lineOf(Row row) const;
  void readCellsAt(size_t column, size_t firstRow, std::span<Cell> cells, Arena& arena) const;
  Cell unquote(Cell cell, Arena& arena) const;

  std::string_view text_;
  const Dialect& dialect_;
  size_t columnCount_;
  /// Empty while columns are read by position.
  std::vector<size_t> cellOfColumn_;
  bool hasQuotes_;
  bool hasSkippedEmptyRows_ = false;
  /// The positions of the separators and line ends, after that of an imagined line end just before the text.
  PodArray<uint32_t> ends_;
  PodArray<Row> rows_;
};

}  // namespace osmia::engine
