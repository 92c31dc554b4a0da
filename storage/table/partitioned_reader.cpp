#include "storage/table/partitioned_reader.h"

#include <deque>

#include "core/vector/vector_builder.h"

namespace osmia::engine {
namespace {

struct PartitionScan {
  std::function<std::unique_ptr<MorselSource>()> open;
  std::vector<Value> constants;
  std::unique_ptr<MorselSource> source;
};

class PartitionMorsel final : public Morsel {
 public:
  PartitionMorsel(std::shared_ptr<PartitionScan> partition, std::unique_ptr<Morsel> data, size_t dataColumns)
      : partition_(std::move(partition)), data_(std::move(data)), dataColumns_(dataColumns) {}

  void fetch() override { data_->fetch(); }
  size_t nextBatch() override { return rowCount_ = data_->nextBatch(); }
  VectorPtr column(size_t index) override {
    return index < dataColumns_ ? data_->column(index)
                                : partition_->constants[index - dataColumns_].repeated(rowCount_);
  }

 private:
  std::shared_ptr<PartitionScan> partition_;
  std::unique_ptr<Morsel> data_;
  size_t dataColumns_;
  size_t rowCount_ = 0;
};

struct PartitionsSource final : MorselSource {
  std::unique_ptr<Morsel> next() override {
    for (; !pending.empty(); pending.pop_front()) {
      PartitionScan& partition = *pending.front();
      if (!partition.source) partition.source = partition.open();
      if (auto morsel = partition.source->next())
        return std::make_unique<PartitionMorsel>(pending.front(), std::move(morsel), dataColumns);
    }
    return nullptr;
  }

  std::deque<std::shared_ptr<PartitionScan>> pending;
  size_t dataColumns = 0;
};

}  // namespace

PartitionedReader::PartitionedReader(std::shared_ptr<const Table> table)
    : table_(std::move(table)), schema_(table_->schema()) {
  for (const NamedPartition& partition : table_->partitions) partitions_.push_back(&partition);
}

Batch PartitionedReader::partitions() const {
  Batch values{.rowCount = partitions_.size()};
  for (const Field& column : table_->partitionSchema()) {
    VectorBuilder builder(column.type);
    for (const NamedPartition* partition : partitions_)
      builder.appendRow(*partition->second.values[values.columns.size()].vector(), 0);
    values.columns.push_back(builder.finish());
  }
  return values;
}

std::unique_ptr<MorselSource> PartitionedReader::scan(const ScanRequest& request, Rows partitions) const {
  ScanRequest data = request;
  std::erase_if(data.columns, [&](size_t column) { return column >= table_->dataColumnCount(); });
  auto source = std::make_unique<PartitionsSource>();
  source->dataColumns = data.columns.size();
  for (const uint32_t index : partitions) {
    auto partition = std::make_shared<PartitionScan>(PartitionScan{.open = prepare(*partitions_[index], data)});
    for (const size_t column : std::span(request.columns).subspan(data.columns.size())) {
      partition->constants.push_back(partitions_[index]->second.values[column - table_->dataColumnCount()]);
    }
    source->pending.push_back(std::move(partition));
  }
  return source;
}

}  // namespace osmia::engine
