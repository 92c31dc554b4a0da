#pragma once

#include <span>

#include "core/base/arena.h"

namespace osmia::engine {

/// The text of one value. Even for a NULL, `data` points into a Buffer, so a few bytes can always be read there.
struct Cell {
  const char* data;
  uint32_t size;
  /// The row of the batch that it belongs to, also for an element of a collection.
  uint16_t row;
  bool isNull;

  std::string_view text() const { return {data, size}; }
  /// The same row's cell for another text, which lies in a Buffer too.
  Cell with(std::string_view other) const { return {other.data(), static_cast<uint32_t>(other.size()), row, false}; }
  Cell asNull() const { return {data, 0, row, true}; }
};

/// The rows of one chunk of text, as a format divides them into cells.
class SplitRows {
 public:
  virtual ~SplitRows() = default;

  virtual size_t size() const = 0;
  /// The row's text in the chunk.
  virtual std::string_view line(size_t row) const = 0;
  /// One column's cells for the rows from `firstRow` on. Text that is not in the chunk as it stands goes to `arena`.
  virtual void readCells(size_t column, size_t firstRow, std::span<Cell> cells, Arena& arena) const = 0;
};

}  // namespace osmia::engine
