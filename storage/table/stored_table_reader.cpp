#include <algorithm>
#include <numeric>
#include <utility>

#include "storage/table/deleted_rows.h"
#include "storage/table/partitioned_reader.h"
#include "storage/table/skip_rows.h"

namespace osmia::engine {
namespace {

/// No column of a table ever gets this id.
constexpr uint32_t kRowIdColumn = UINT32_MAX;

/// A piece as one scan reads it.
class PieceScan {
 public:
  PieceScan(const Piece& piece, int64_t firstId, Warehouse& warehouse)
      : piece_(piece), firstId_(firstId), warehouse_(warehouse) {}

  int64_t firstId() const { return firstId_; }

  /// Counted from `begin`. The first morsel to ask reads the bitmap.
  Selection deletedRowsWithin(uint64_t begin, size_t count) {
    if (!piece_.deletions) return {};
    std::unique_lock lock(mutex_);
    if (!deletedRows_) deletedRows_ = readDeletedRows(*piece_.deletions, warehouse_);
    lock.unlock();
    return deletedRows_->rowsWithin(begin, count);
  }

 private:
  const Piece& piece_;
  int64_t firstId_;
  Warehouse& warehouse_;
  /// Guards deletedRows_, which never changes once it is set.
  std::mutex mutex_;
  std::optional<RowBitmap> deletedRows_;
};

/// A row group as the table is now: without its deleted rows, with NULL for a column that was added since, and with a
/// column of another type converted.
class RowGroupMorsel final : public Morsel {
 public:
  RowGroupMorsel(std::shared_ptr<const Segment> segment, size_t rowGroup, std::shared_ptr<PieceScan> piece,
                 uint64_t firstRow, const std::vector<StoredColumn>& columns, const ScanRequest& request,
                 const ConvertColumn& convert)
      : segment_(std::move(segment)),
        piece_(std::move(piece)),
        columns_(columns),
        convert_(convert),
        firstRowOfGroup_(firstRow),
        rowCount_(segment_->rowCount(rowGroup)) {
    std::vector<uint32_t> ids;
    std::vector<FieldUse> fieldUses;
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<Type> storedType = segment_->typeOf(columns[i].id);
      storedIndex_.push_back(storedType ? std::optional(ids.size()) : std::nullopt);
      if (!storedType) continue;
      ids.push_back(columns[i].id);
      fieldUses.push_back(storedType == columns[i].type ? request.fieldUse(i) : FieldUse());
    }
    stored_ = segment_->read(rowGroup, std::move(ids), std::move(fieldUses));
  }

  size_t nextBatch() override {
    if (!deletedInGroup_) deletedInGroup_ = piece_->deletedRowsWithin(firstRowOfGroup_, rowCount_);
    do {
      batchBegin_ += storedCount_;
      storedCount_ = stored_->nextBatch();
      deleted_.clear();
      for (; nextDeleted_ < deletedInGroup_->size(); ++nextDeleted_) {
        const uint32_t row = (*deletedInGroup_)[nextDeleted_] - batchBegin_;
        if (row >= storedCount_) break;
        deleted_.push_back(row);
      }
    } while (storedCount_ > 0 && deleted_.size() == storedCount_);
    return storedCount_ - deleted_.size();
  }

  VectorPtr column(size_t index) override {
    const Type& type = columns_[index].type;
    if (columns_[index].id == kRowIdColumn) return skipRows(rowIds(), deleted_);
    if (!storedIndex_[index]) return Vector::allNull(type, storedCount_ - deleted_.size());
    VectorPtr values = skipRows(stored_->column(*storedIndex_[index]), deleted_);
    return values->type() == type ? values : convert_(values, type);
  }

 private:
  VectorPtr rowIds() const {
    const auto ids = Vector::flat(TypeKind::BigInt, storedCount_);
    int64_t* values = ids->mutableValues<int64_t>();
    std::iota(values, values + storedCount_, piece_->firstId() + static_cast<int64_t>(firstRowOfGroup_ + batchBegin_));
    return ids;
  }

  std::shared_ptr<const Segment> segment_;
  std::shared_ptr<PieceScan> piece_;
  const std::vector<StoredColumn>& columns_;
  const ConvertColumn& convert_;
  /// In its piece.
  uint64_t firstRowOfGroup_;
  size_t rowCount_;
  std::vector<std::optional<size_t>> storedIndex_;
  std::unique_ptr<Morsel> stored_;
  std::optional<Selection> deletedInGroup_;
  size_t nextDeleted_ = 0;

  // The batch as it is stored: where it begins in the row group, and which of its rows are deleted.
  size_t batchBegin_ = 0;
  size_t storedCount_ = 0;
  Selection deleted_;
};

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
  class RowGroups final : public MorselSource {
   public:
    RowGroups(const StoredTableReader& reader, const Partition& partition, std::vector<int64_t> firstIds,
              const ScanRequest& request)
        : reader_(reader), pieces_(partition.pieces), firstIds_(std::move(firstIds)), request_(request) {
      for (const size_t column : request.columns)
        columns_.push_back({reader.table().columns[column].id, reader.table().columns[column].type});
    }

    std::unique_ptr<Morsel> next() override {
      Warehouse& warehouse = reader_.transaction_.warehouse();
      for (; index_ < pieces_.size(); ++index_) {
        const Piece& piece = pieces_[index_];
        const std::shared_ptr<const Segment> segment = piece.file->open(warehouse.files(), warehouse.cache());
        if (piece.firstRowGroup + piece.rowGroupCount > segment->rowGroupCount())
          throw SqlError(ErrorClass::WarehouseDamaged, "`{}` is damaged: it lacks a row group", piece.file->path());
        if (!current_)
          current_ = std::make_shared<PieceScan>(piece, firstIds_.empty() ? 0 : firstIds_[index_], warehouse);
        while (nextInPiece_ < piece.rowGroupCount) {
          const size_t rowGroup = piece.firstRowGroup + nextInPiece_++;
          const uint64_t firstRow = std::exchange(nextRow_, nextRow_ + segment->rowCount(rowGroup));
          reader_.context_.finishWork(segment->rowCount(rowGroup) * kWorkPerRow);
          if (mayMatch(*segment, rowGroup))
            return std::make_unique<RowGroupMorsel>(segment, rowGroup, current_, firstRow, columns_, request_,
                                                    reader_.convert_);
        }
        current_ = nullptr;
        nextInPiece_ = 0;
        nextRow_ = 0;
      }
      return nullptr;
    }

   private:
    bool mayMatch(const Segment& segment, size_t rowGroup) const {
      return std::ranges::all_of(request_.filter->conditions(), [&](const ScanFilter::Condition& condition) {
        const StoredColumn& column = columns_[condition.column];
        return segment.typeOf(column.id) != column.type ||
               condition.range.overlaps(segment.bounds(rowGroup, column.id));
      });
    }

    const StoredTableReader& reader_;
    std::span<const Piece> pieces_;
    /// For each piece, if the rows have ids.
    std::vector<int64_t> firstIds_;
    ScanRequest request_;
    std::vector<StoredColumn> columns_;
    size_t index_ = 0;
    std::shared_ptr<PieceScan> current_;
    size_t nextInPiece_ = 0;
    uint64_t nextRow_ = 0;
  };

  static constexpr uint64_t kWorkPerRow = 16;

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

  void beginScan(const std::vector<const NamedPartition*>& /*partitions*/) const override {
    transaction_.noteRead(table(), filter());
  }

  OpenPartition prepare(const NamedPartition& partition, const ScanRequest& request) const override {
    std::vector<int64_t> firstIds;
    for (const Piece& piece : partition.second.pieces) {
      context_.expectWork(piece.rowCount * kWorkPerRow);
      if (rowIds_ == nullptr) continue;
      if (piece.rowCount > Piece::kMostRows) {
        throw SqlError("more than {} rows were written at once, and cannot be changed in place", Piece::kMostRows)
            .withHint("Rewrite the table first, with INSERT OVERWRITE.");
      }
      firstIds.push_back(rowIds_->firstIdOf({partition.first, firstIds.size()}));
    }
    return [this, &partition, firstIds = std::move(firstIds), request] {
      return std::make_unique<RowGroups>(*this, partition.second, firstIds, request);
    };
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
