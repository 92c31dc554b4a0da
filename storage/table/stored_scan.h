#pragma once

#include "storage/table/table_reader.h"

// The morsels of a stored table: its row groups or, where those are too few for the threads, slices of them.

namespace osmia::engine {

class Warehouse;

/// Stands for each row's id. No column of a table ever gets this id.
inline constexpr uint32_t kRowIdColumn = UINT32_MAX;

/// What all partitions of one scan share. It never changes.
struct StoredScan {
  /// Tells the statement to expect the work of `rowCount` rows, which is all that the scan's pieces hold.
  StoredScan(std::vector<StoredColumn> columns, ScanRequest request, uint64_t rowCount, ConvertColumn convert,
             Warehouse& warehouse, const StatementContext& context);

  /// One for each of the request's.
  std::vector<StoredColumn> columns;
  ScanRequest request;
  /// A row group is cut into as many slices as it has room for at this size.
  uint64_t rowsPerSlice;
  ConvertColumn convert;
  Warehouse& warehouse;
  const StatementContext& context;
};

/// The pieces outlive the source. `firstIds` has the id of the first row of each, or is empty if rows have no ids.
std::unique_ptr<MorselSource> scanPieces(std::shared_ptr<const StoredScan> scan, std::span<const Piece> pieces,
                                         std::vector<int64_t> firstIds);

}  // namespace osmia::engine
