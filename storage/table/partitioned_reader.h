#pragma once

#include "storage/table/table_reader.h"

namespace osmia::engine {

/// Reads a table one partition after another, and adds the partition columns as constants.
class PartitionedReader : public TableReader {
 public:
  const Schema& schema() const final { return schema_; }
  size_t partitionColumnCount() const final { return table_->partitionColumnCount; }
  TableReaderPtr keeping(const PartitionFilter& filter) const final;
  ColumnEstimate estimateColumn(size_t column) const final;
  std::unique_ptr<MorselSource> scan(const ScanRequest& request, const PartitionFilter& partitions) const override;

 protected:
  /// Makes the source of a partition, when its turn has come. It runs within MorselSource::next(), beside other scans
  /// of the same reader, so it reads no file and changes nothing in the reader.
  using OpenPartition = std::function<std::unique_ptr<MorselSource>()>;

  explicit PartitionedReader(std::shared_ptr<const Table> table);

  const Table& table() const { return *table_; }
  /// What keeping() has been asked for.
  const PartitionFilter& filter() const { return filter_; }
  /// Those that pass it. They are looked up on first use.
  const Partitions& partitions() const;

  virtual std::shared_ptr<PartitionedReader> copy() const = 0;
  virtual Partitions findPartitions() const = 0;
  virtual ColumnEstimate estimateDataColumn(size_t column) const = 0;
  /// Without looking them up, if that can be avoided.
  virtual std::optional<double> estimatePartitionCount() const { return std::nullopt; }

  /// Begins a scan, and tells the statement how much work to expect. Returns one for each partition. `request` has only
  /// data columns.
  virtual std::vector<OpenPartition> prepare(const std::vector<const NamedPartition*>& chosen,
                                             const ScanRequest& request) const = 0;

 private:
  std::shared_ptr<const Table> table_;
  Schema schema_;
  PartitionFilter filter_;
  mutable std::shared_ptr<const Partitions> partitions_;
};

}  // namespace osmia::engine
