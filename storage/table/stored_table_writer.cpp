#include <algorithm>

#include "storage/table/partitions.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

void widen(std::optional<Value>& bound, const std::optional<Value>& other, int direction) {
  if (other && (!bound || bound->type() != other->type() || other->compare(*bound) * direction > 0)) bound = other;
}

/// Writes one segment, with the row groups of all partitions.
class StoredTableWriter final : public TableWriter {
 public:
  StoredTableWriter(Table& table, const WriteOptions& options, Transaction& transaction)
      : table_(table),
        options_(options),
        transaction_(transaction),
        partitionColumns_(table.partitionSchema()),
        file_(transaction.createSegment()) {
    std::vector<StoredColumn> columns;
    for (size_t i = 0; i < table.dataColumnCount(); ++i)
      columns.push_back({table.columns[i].id, table.columns[i].type});
    segment_ = SegmentWriter::create(*file_, std::move(columns));
    if (options.onlyPartition)
      written_[partitionName(partitionColumns_, *options.onlyPartition)].values = *options.onlyPartition;
  }

  Append encode(const Batch& rows) override {
    std::vector<std::pair<PartitionRun, Append>> rowGroups;
    for (PartitionRun& run : splitByPartition(rows, partitionColumns_)) {
      Append append = segment_->encode(run.rows);
      run.rows.columns.clear();
      rowGroups.emplace_back(std::move(run), std::move(append));
    }
    return [this, rowGroups = std::move(rowGroups)] {
      for (const auto& [run, append] : rowGroups) {
        append();
        addRowGroup(run);
      }
    };
  }

  void finish() override {
    std::shared_ptr<const SegmentFile> file;
    if (rowCount_ > 0) {
      segment_->finish();
      file = transaction_.keepSegment(*file_, rowCount_);
      updateSummaries();
    }
    for (auto& [name, added] : written_) {
      Partition& partition = table_.partitions[name];
      partition.values = added.values;
      if (options_.overwrite) partition.pieces.clear();
      for (Piece& piece : added.pieces) {
        piece.file = file;
        partition.pieces.push_back(std::move(piece));
      }
    }
  }

 private:
  void addRowGroup(const PartitionRun& run) {
    Partition& partition = written_[run.name];
    partition.values = run.values;
    std::vector<Piece>& pieces = partition.pieces;
    if (pieces.empty() || pieces.back().firstRowGroup + pieces.back().rowGroupCount != rowGroupCount_) {
      pieces.push_back({.firstRowGroup = rowGroupCount_});
    }
    ++pieces.back().rowGroupCount;
    pieces.back().rowCount += run.rows.rowCount;
    ++rowGroupCount_;
    rowCount_ += run.rows.rowCount;
  }

  void updateSummaries() {
    for (size_t i = 0; i < table_.dataColumnCount(); ++i) {
      const ColumnSummary& added = segment_->summaries()[i];
      std::optional<ColumnSummary>& summary = table_.columns[i].summary;
      if (!summary || (options_.overwrite && partitionColumns_.empty())) summary.emplace();
      summary->distinct.merge(added.distinct);
      if (table_.columns[i].type.physical() >= PhysicalType::String) continue;
      widen(summary->bounds.least, added.bounds.least, -1);
      widen(summary->bounds.greatest, added.bounds.greatest, 1);
    }
  }

  Table& table_;
  WriteOptions options_;
  Transaction& transaction_;
  Schema partitionColumns_;
  std::unique_ptr<File> file_;
  std::unique_ptr<SegmentWriter> segment_;
  std::map<std::string, Partition> written_;
  uint64_t rowGroupCount_ = 0;
  uint64_t rowCount_ = 0;
};

}  // namespace

size_t rowGroupBytes(const StatementContext& context) {
  constexpr size_t kCopiesInFlight = 16;
  return std::clamp(context.memory().limit() / kCopiesInFlight / context.threadCount(), size_t{1} << 20,
                    size_t{16} << 20);
}

std::unique_ptr<TableWriter> writeStoredTable(Table& table, const WriteOptions& options, Transaction& transaction) {
  return std::make_unique<StoredTableWriter>(table, options, transaction);
}

}  // namespace osmia::engine
