#pragma once

#include <map>

#include "storage/catalog/piece.h"

namespace osmia::engine {

struct Partition {
  std::vector<Value> values;

  // Of a table in a folder.
  std::string location;  ///< If it is not the usual `key=value` folder.
  /// Says that the partition does not exist, although its folder may, in a table that finds its partitions.
  bool isDropped = false;
  /// If its files are not in the table's format. See Table::formatOf().
  std::shared_ptr<const FormatSpec> format = nullptr;

  // Of a table in a Metastore.
  /// If it has no location of its own: the spelling of its usual folder that Hive and Spark read.
  std::string recordedFolder = {};
  /// If it has only the first of the table's columns. The others are NULL.
  std::optional<size_t> columnCount = {};
  /// If it is not empty, it says why, as in "it is archived".
  std::string whyUnreadable = {};

  // Of a stored table.
  std::vector<Piece> pieces = {};  ///< In the order of the rows.
  /// Differs after each commit that has changed its rows, and only then.
  uint64_t version = 0;

  uint64_t liveRowCount() const;
};

/// By partitionName(). A table without partition columns has at most one, named "".
using Partitions = std::map<std::string, Partition>;
using NamedPartition = Partitions::value_type;

/// Chooses partitions by their values.
struct PartitionFilter {
  /// Of a batch with all of the partition columns, the rows that pass.
  using Test = std::function<Selection(const Batch&)>;

  /// A partition must pass each of these.
  std::vector<Test> tests;
  /// What the tests imply, for catalogs that cannot run them. A condition's column counts among the partition columns.
  std::vector<ScanFilter::Condition> ranges;

  /// The same as both together.
  PartitionFilter operator&(const PartitionFilter& other) const;

  bool allows(size_t column, const Value& value) const;
  /// The one value that a column may have, if the ranges say so.
  std::optional<Value> onlyValueOf(size_t column) const;

  /// False if no row of these values passes.
  bool mayPassAny(const Batch& values) const;
  std::vector<const NamedPartition*> choose(std::vector<const NamedPartition*> partitions) const;
  void apply(Partitions& partitions) const;
};

/// A row for each of some partitions, of which there is at least one.
Batch valuesOf(std::span<const NamedPartition* const> partitions);

/// What is known of all of a table's partitions without reading them.
struct PartitionTotals {
  uint64_t count = 0;
  uint64_t liveRows = 0;
};

/// The partitions that a catalog holds for one version of a table. It reads those that are asked for.
class PartitionSource {
 public:
  virtual ~PartitionSource() = default;

  virtual std::optional<Partition> find(const std::string& name) const = 0;
  /// At least those that lie in the filter's ranges.
  virtual Partitions candidates(const PartitionFilter& filter) const = 0;
  /// At least those that have a location of their own.
  virtual Partitions withOwnLocations() const = 0;
  /// An estimate will do.
  virtual PartitionTotals totals() const = 0;
};

/// A table's partitions: those of its catalog, and a statement's changes to them. The changes say what was meant, not
/// just what came out, so that a commit can apply them to a later version of the table.
class PartitionMap {
 public:
  enum class Operation : uint8_t {
    Append,      ///< Creates the partition if it is missing, and adds the pieces.
    Replace,     ///< Whatever was there.
    Reorganize,  ///< Replaces the pieces with others that hold the same rows.
    Erase,
  };
  struct Change {
    Operation operation;
    Partition partition;
  };

  PartitionMap() = default;
  explicit PartitionMap(std::shared_ptr<const PartitionSource> source) : source_(std::move(source)) {}

  std::optional<Partition> find(const std::string& name) const;
  Partitions select(const PartitionFilter& filter) const;
  Partitions all() const { return select({}); }
  Partitions withOwnLocations() const;
  /// Without the changes.
  PartitionTotals totals() const { return source_ ? source_->totals() : PartitionTotals(); }

  void append(const std::string& name, Partition partition);
  void replace(const std::string& name, Partition partition);
  void reorganize(const std::string& name, Partition partition);
  void erase(const std::string& name) { changes_[name] = {Operation::Erase, {}}; }
  /// Says that the files of a partition change, which makes a Metastore's statistics of it wrong.
  void noteWritten(const std::string& name, const std::vector<Value>& values) { written_[name].values = values; }
  /// Keeps only the changes that erase or replace a partition.
  void forgetAdditions();

  /// Null for a new table.
  const std::shared_ptr<const PartitionSource>& source() const { return source_; }
  const std::map<std::string, Change>& changes() const { return changes_; }
  /// With only their values.
  const Partitions& written() const { return written_; }

  /// What a change makes of a partition, which is nothing if it does not exist.
  static std::optional<Partition> changed(std::optional<Partition> partition, const Change& change);

 private:
  Partitions withChanges(Partitions partitions) const;

  std::shared_ptr<const PartitionSource> source_;
  std::map<std::string, Change> changes_;
  Partitions written_;
};

}  // namespace osmia::engine
