#pragma once

#include "storage/warehouse/root.h"

namespace osmia::engine {

/// The partitions of one version of a table in a warehouse, in pages by the order of their names. A statement reads the
/// pages that it needs, and a commit writes those that it changes.
class PagedPartitions final : public PartitionSource {
 public:
  struct Page {
    /// A partition belongs to the last page whose first name is not after its own, or else to the first.
    std::string firstName;
    PartitionTotals totals;
    bool hasOwnLocations = false;
    bool hasLoadedFiles = false;
    /// For each partition column.
    std::vector<ColumnBounds> bounds;
    LazyPtr<Partitions> contents;
    /// If it has a file: reads just its partitions' values, which is many times faster, and keeps nothing.
    std::function<Batch()> readValues;
  };

  /// Pieces of several partitions may share a file. Each uses a part of it, measured in rows, bytes or pieces, and the
  /// file goes once no part is in use. This has what is left of the files that are neither whole nor gone, by name.
  using PartlyUsed = std::map<std::string, uint64_t>;

  /// What an update has done to the table's files.
  struct FileChanges {
    std::vector<WarehouseFile> retired;
    /// Those that the table did not use before. They are new, or were retired while the statement ran.
    std::vector<std::string> adopted;
    /// Whether a segment is left of which most rows have been dropped.
    bool leavesWaste = false;
  };

  PagedPartitions(Schema columns, std::vector<Page> pages, PartlyUsed partlyUsed)
      : columns_(std::move(columns)), pages_(std::move(pages)), partlyUsed_(std::move(partlyUsed)) {}

  /// Those of a table that came from a warehouse, without a statement's changes.
  static const PagedPartitions& of(const Table& table);

  const std::vector<Page>& pages() const { return pages_; }
  const PartlyUsed& partlyUsed() const { return partlyUsed_; }

  std::optional<Partition> find(const std::string& name) const override;
  Partitions candidates(const PartitionFilter& filter) const override;
  Partitions withOwnLocations() const override;
  PartitionTotals totals() const override;
  /// At least those.
  Partitions withLoadedFiles() const;

  /// The next version, with each of these partitions put in or, if it is nothing, taken out.
  std::shared_ptr<const PagedPartitions> updated(const std::map<std::string, std::optional<Partition>>& partitions,
                                                 FileChanges& files) const;

  /// The partitions that only one of the two has, or whose rows differ.
  Partitions changedSince(const PagedPartitions& earlier) const;

  /// Of the pages and of the rows. It reads all pages.
  std::vector<WarehouseFile> allFiles() const;

  bool isMostlyDropped(const SegmentFile& segment) const;

 private:
  Partitions onPagesThat(bool Page::* qualify) const;
  size_t pageOf(const std::string& name) const;
  std::string namePrefixOf(const PartitionFilter& filter) const;

  Schema columns_;
  std::vector<Page> pages_;
  PartlyUsed partlyUsed_;
};

}  // namespace osmia::engine
