#pragma once

#include "storage/native/row_bitmap.h"
#include "storage/warehouse/transaction.h"

// Segments never change. A row is deleted by a bit in its piece's bitmap, and updated by that and a new row.

namespace osmia::engine {

/// Throws an error that names the file if it is damaged.
RowBitmap readDeletedRows(const Deletions& deletions, Warehouse& warehouse);

/// The ids by which one statement knows the rows of its target. An id is the number of a piece, counted as pieces are
/// first scanned, and the row's number within it. For the statement's own thread.
class RowIds {
 public:
  struct PieceAddress {
    std::string partition;
    size_t index = 0;

    auto operator<=>(const PieceAddress&) const = default;
  };

  static uint32_t pieceOf(int64_t id) { return static_cast<uint32_t>(id >> 32); }
  static uint32_t rowOf(int64_t id) { return static_cast<uint32_t>(id); }

  /// The id of the piece's first row.
  int64_t firstIdOf(const PieceAddress& piece);
  const PieceAddress& addressOf(uint32_t piece) const { return addresses_.at(piece); }

 private:
  std::vector<PieceAddress> addresses_;
  std::map<PieceAddress, uint32_t> numbers_;
};

/// For each piece, by its number among the RowIds.
using RowsByPiece = std::map<uint32_t, RowBitmap>;

/// Deletes rows from the table, whose partitions are as they were when the ids were given.
void deleteRows(RowsByPiece rows, const RowIds& ids, Table& table, Transaction& transaction);

}  // namespace osmia::engine
