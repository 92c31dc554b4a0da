#include <algorithm>

#include "storage/table/partitioned_reader.h"

namespace osmia::engine {
namespace {

/// A row group as the table is defined now: a column added since is NULL, and one of another type is converted.
class RowGroupMorsel final : public Morsel {
 public:
  RowGroupMorsel(std::shared_ptr<const Segment> segment, size_t rowGroup, const std::vector<StoredColumn>& columns,
                 const ScanRequest& request, const ConvertColumn& convert)
      : segment_(std::move(segment)), columns_(columns), convert_(convert) {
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

  size_t nextBatch() override { return rowCount_ = stored_->nextBatch(); }

  VectorPtr column(size_t index) override {
    const Type& type = columns_[index].type;
    if (!storedIndex_[index]) return Vector::allNull(type, rowCount_);
    VectorPtr values = stored_->column(*storedIndex_[index]);
    return values->type() == type ? values : convert_(values, type);
  }

 private:
  std::shared_ptr<const Segment> segment_;
  const std::vector<StoredColumn>& columns_;
  const ConvertColumn& convert_;
  std::vector<std::optional<size_t>> storedIndex_;
  std::unique_ptr<Morsel> stored_;
  size_t rowCount_ = 0;
};

class StoredTableReader final : public PartitionedReader {
 public:
  StoredTableReader(std::shared_ptr<const Table> table, Warehouse& warehouse, ConvertColumn convert,
                    const StatementContext& context)
      : PartitionedReader(std::move(table)), warehouse_(warehouse), convert_(std::move(convert)), context_(context) {
    for (const NamedPartition& partition : this->table().partitions) rowCount_ += rowCountOf(partition.second);
  }

  bool isCheapToRescan() const override { return true; }
  double estimateRows() const override { return static_cast<double>(rowCount_); }

  ColumnEstimate estimateColumn(size_t column) const override {
    const std::optional<ColumnSummary>& known = table().columns[column].summary;
    return known ? ColumnEstimate{known->distinct.estimate(), true, known->bounds} : ColumnEstimate();
  }

 private:
  class RowGroups final : public MorselSource {
   public:
    RowGroups(const StoredTableReader& reader, std::span<const Piece> pieces, const ScanRequest& request)
        : reader_(reader), pieces_(pieces), request_(request) {
      for (const size_t column : request.columns)
        columns_.push_back({reader.table().columns[column].id, reader.table().columns[column].type});
    }

    std::unique_ptr<Morsel> next() override {
      for (; !pieces_.empty(); pieces_ = pieces_.subspan(1), nextInPiece_ = 0) {
        const Piece& piece = pieces_.front();
        const std::shared_ptr<const Segment> segment =
            piece.file->open(reader_.warehouse_.files(), reader_.warehouse_.cache());
        if (piece.firstRowGroup + piece.rowGroupCount > segment->rowGroupCount())
          throw SqlError("`{}` is damaged: it lacks a row group", piece.file->path());
        while (nextInPiece_ < piece.rowGroupCount) {
          const size_t rowGroup = piece.firstRowGroup + nextInPiece_++;
          reader_.context_.finishWork(segment->rowCount(rowGroup) * kWorkPerRow);
          if (mayMatch(*segment, rowGroup))
            return std::make_unique<RowGroupMorsel>(segment, rowGroup, columns_, request_, reader_.convert_);
        }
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
    ScanRequest request_;
    std::vector<StoredColumn> columns_;
    size_t nextInPiece_ = 0;
  };

  static constexpr uint64_t kWorkPerRow = 16;

  static uint64_t rowCountOf(const Partition& partition) {
    uint64_t rows = 0;
    for (const Piece& piece : partition.pieces) rows += piece.rowCount;
    return rows;
  }

  OpenPartition prepare(const NamedPartition& partition, const ScanRequest& request) const override {
    context_.expectWork(rowCountOf(partition.second) * kWorkPerRow);
    return [this, &partition, request] { return std::make_unique<RowGroups>(*this, partition.second.pieces, request); };
  }

  Warehouse& warehouse_;
  ConvertColumn convert_;
  const StatementContext& context_;
  uint64_t rowCount_ = 0;
};

}  // namespace

TableReaderPtr readStoredTable(std::shared_ptr<const Table> table, Warehouse& warehouse, ConvertColumn convert,
                               const StatementContext& context) {
  return std::make_shared<StoredTableReader>(std::move(table), warehouse, std::move(convert), context);
}

}  // namespace osmia::engine
