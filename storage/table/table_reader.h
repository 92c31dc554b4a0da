#pragma once

#include "storage/catalog/warehouse.h"
#include "storage/folder/folder_snapshot.h"

namespace osmia::engine {

/// One table as a statement sees it, wherever its rows lie. It lives no longer than the statement.
class TableReader {
 public:
  virtual ~TableReader() = default;

  virtual const Schema& schema() const = 0;

  /// A row for each partition, with its values for the schema's last columns.
  virtual Batch partitions() const { return {.rowCount = 1}; }

  // Estimates, for the planner.
  virtual double estimateRows() const = 0;
  virtual ColumnEstimate estimateColumn(size_t /*column*/) const { return {}; }

  /// Whether a second scan gives the same rows, and sooner than a copy of the first would.
  virtual bool isCheapToRescan() const { return false; }

  /// Reads the given rows of partitions(). The request's columns are in ascending order, and its filter is not about
  /// partition columns. The reader outlives the source.
  virtual std::unique_ptr<MorselSource> scan(const ScanRequest& request, Rows partitions) const = 0;
};

using TableReaderPtr = std::shared_ptr<const TableReader>;

/// Converts a column that was stored before ALTER TABLE changed its type.
using ConvertColumn = std::function<VectorPtr(const VectorPtr&, const Type&)>;

/// The caller holds a snapshot that has the table for as long as it uses the reader.
TableReaderPtr readStoredTable(std::shared_ptr<const Table> table, Warehouse& warehouse, ConvertColumn convert,
                               const StatementContext& context);

/// For a table with a location.
TableReaderPtr readFileTable(std::shared_ptr<const Table> table, FolderSnapshot& folders,
                             const StatementContext& context);

/// Reads just these files. `hasLostData`, if there is one, is set if their rows may lack anything that they hold.
TableReaderPtr readFiles(std::vector<FileInfo> files, const FormatSpec& format, Schema schema,
                         const StatementContext& context, std::shared_ptr<std::atomic<bool>> hasLostData = nullptr);

}  // namespace osmia::engine
