#include <utility>

#include "storage/table/deleted_rows.h"
#include "storage/table/partitioned_reader.h"
#include "storage/table/stored_scan.h"

namespace osmia::engine {
namespace {

class StoredTableReader final : public PartitionedReader {
 public:
  StoredTableReader(std::shared_ptr<const Table> table, Transaction& transaction, ConvertColumn convert,
                    const StatementContext& context, RowIds* rowIds)
      : PartitionedReader(std::move(table)),
        transaction_(transaction),
        convert_(std::move(convert)),
        context_(context),
        rowIds_(rowIds) {}

  bool isCheapToRescan() const override { return true; }

  double estimateRows() const override {
    if (filter().tests.empty()) return static_cast<double>(table().partitions.totals().liveRows);
    uint64_t rows = 0;
    for (const auto& [name, partition] : partitions()) rows += partition.liveRowCount();
    return static_cast<double>(rows);
  }

 private:
  std::shared_ptr<PartitionedReader> copy() const override { return std::make_shared<StoredTableReader>(*this); }
  Partitions findPartitions() const override { return table().partitions.select(filter()); }

  std::optional<double> estimatePartitionCount() const override {
    if (!filter().tests.empty()) return std::nullopt;
    return static_cast<double>(table().partitions.totals().count);
  }

  ColumnEstimate estimateDataColumn(size_t column) const override {
    const std::optional<ColumnSummary>& known = table().columns[column].summary;
    return known ? ColumnEstimate{known->distinct.estimate(), true, known->bounds} : ColumnEstimate();
  }

  std::vector<OpenPartition> prepare(const std::vector<const NamedPartition*>& chosen,
                                     const ScanRequest& request) const override {
    transaction_.noteRead(table(), filter());
    uint64_t rowCount = 0;
    for (const NamedPartition* partition : chosen) {
      for (const Piece& piece : partition->second.pieces) rowCount += piece.rowCount;
    }
    std::vector<StoredColumn> columns;
    for (const size_t column : request.columns)
      columns.push_back({table().columns[column].id, table().columns[column].type});
    const auto scan = std::make_shared<const StoredScan>(std::move(columns), request, rowCount, convert_,
                                                         transaction_.warehouse(), context_);
    std::vector<OpenPartition> openers;
    for (const NamedPartition* partition : chosen) {
      openers.emplace_back([scan, partition, firstIds = firstIdsOf(*partition)] {
        return scanPieces(scan, partition->second.pieces, firstIds);
      });
    }
    return openers;
  }

  /// For each piece, if the rows have ids.
  std::vector<int64_t> firstIdsOf(const NamedPartition& partition) const {
    std::vector<int64_t> firstIds;
    if (rowIds_ == nullptr) return firstIds;
    for (const Piece& piece : partition.second.pieces) {
      if (piece.rowCount > Piece::kMostRows) {
        throw SqlError("more than {} rows were written at once, and cannot be changed in place", Piece::kMostRows)
            .withHint("Rewrite the table first, with INSERT OVERWRITE.");
      }
      firstIds.push_back(rowIds_->firstIdOf({partition.first, firstIds.size()}));
    }
    return firstIds;
  }

  Transaction& transaction_;
  ConvertColumn convert_;
  const StatementContext& context_;
  RowIds* rowIds_;
};

}  // namespace

TableReaderPtr readStoredTable(std::shared_ptr<const Table> table, Transaction& transaction, ConvertColumn convert,
                               const StatementContext& context, RowIds* rowIds) {
  if (rowIds != nullptr) {
    auto withIds = std::make_shared<Table>(*table);
    withIds->columns.insert(withIds->columns.begin() + static_cast<ptrdiff_t>(table->dataColumnCount()),
                            {.id = kRowIdColumn, .name = "row_id", .type = TypeKind::BigInt});
    table = std::move(withIds);
  }
  return std::make_shared<StoredTableReader>(std::move(table), transaction, std::move(convert), context, rowIds);
}

}  // namespace osmia::engine
