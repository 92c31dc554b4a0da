#pragma once

#include "storage/table/table_reader.h"

namespace osmia::engine {

/// Reads a table one partition after another, and adds the partition columns as constants.
class PartitionedReader : public TableReader {
 public:
  const Schema& schema() const final { return schema_; }
  Batch partitions() const final;
  std::unique_ptr<MorselSource> scan(const ScanRequest& request, Rows partitions) const final;

 protected:
  using NamedPartition = std::pair<const std::string, Partition>;
  /// Starts to read a partition, when its turn has come.
  using OpenPartition = std::function<std::unique_ptr<MorselSource>()>;

  explicit PartitionedReader(std::shared_ptr<const Table> table);

  const Table& table() const { return *table_; }

  /// Tells the statement how much work to expect. `request` has only data columns.
  virtual OpenPartition prepare(const NamedPartition& partition, const ScanRequest& request) const = 0;

 private:
  std::shared_ptr<const Table> table_;
  Schema schema_;
  std::vector<const NamedPartition*> partitions_;
};

}  // namespace osmia::engine
