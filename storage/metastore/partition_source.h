#pragma once

#include <set>

#include "storage/metastore/tables.h"

namespace osmia::engine::metastore {

/// The partitions of a table in the Metastore. It lists their names, which hold their values and are cheap, tests those
/// itself, and fetches only the partitions that pass.
///
/// The server's own filters compare text, by the rules of its SQL database. They would miss `m=01` for `m = 1`, order
/// strings by a locale, and are often refused for numbers and dates. So it is only asked for equal strings.
class MetastorePartitions final : public PartitionSource {
 public:
  MetastorePartitions(TableRecord record, const Table& table, Access& access);

  std::optional<Partition> find(const std::string& name) const override;
  Partitions candidates(const PartitionFilter& filter) const override;
  Partitions withOwnLocations() const override { return candidates({}); }
  PartitionTotals totals() const override;

  /// The one that Osmia knows it by.
  std::string nameOf(const PartitionRecord& record) const;
  /// The Metastore's names for a partition that has been looked up or added. `m=1` and `m=01` may both be there.
  Texts namesOnServer(const std::string& name) const;
  void noteAdded(const std::string& name, const PartitionRecord& added);

 private:
  struct Listed {
    std::vector<Value> values;
    std::set<std::string> namesOnServer;
    bool isFetched = false;
    /// Nothing if it was dropped between being listed and being fetched.
    std::optional<Partition> partition;
  };

  std::vector<Value> valuesOf(const Texts& texts, const TimeZone& zone) const;
  void list(const std::vector<std::optional<Value>>& wanted) const;
  void fetch(const Texts& names) const;
  Partition partitionOf(const PartitionRecord& record) const;
  bool isUsualFolder(const std::string& path, const std::vector<Value>& values) const;
  void compareStorage(const StorageRecord& storage, Partition& partition) const;

  TableRecord record_;
  Schema columns_;
  std::string location_;
  FormatSpec format_;
  Access& access_;
  /// The values that names have been asked for with.
  mutable std::set<Texts> listings_;
  mutable std::map<std::string, Listed> listed_;
  std::map<std::string, Texts> added_;
};

/// The values in a partition's name or in the path of its folder, as the Metastore has them: as text, NULL included.
Texts valueTextsOf(std::string_view name);

}  // namespace osmia::engine::metastore
