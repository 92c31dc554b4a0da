#include "storage/catalog/partition_map.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {

Batch valuesOf(std::span<const NamedPartition* const> partitions) {
  Batch values{.rowCount = partitions.size()};
  for (const Value& first : partitions.front()->second.values) {
    VectorBuilder column(first.type());
    for (const NamedPartition* partition : partitions)
      column.appendRow(*partition->second.values[values.columns.size()].vector(), 0);
    values.columns.push_back(column.finish());
  }
  return values;
}

uint64_t Partition::liveRowCount() const {
  uint64_t rows = 0;
  for (const Piece& piece : pieces) rows += piece.liveRowCount();
  return rows;
}

PartitionFilter PartitionFilter::operator&(const PartitionFilter& other) const {
  PartitionFilter both = *this;
  both.tests.insert(both.tests.end(), other.tests.begin(), other.tests.end());
  both.ranges.insert(both.ranges.end(), other.ranges.begin(), other.ranges.end());
  return both;
}

bool PartitionFilter::allows(size_t column, const Value& value) const {
  const ColumnBounds bounds = value.isNull() ? ColumnBounds{.mayHaveValues = false} : ColumnBounds{value, value, false};
  return std::ranges::all_of(ranges, [&](const ScanFilter::Condition& condition) {
    return condition.column != column || condition.range.overlaps(bounds);
  });
}

std::optional<Value> PartitionFilter::onlyValueOf(size_t column) const {
  for (const auto& [subject, range] : ranges) {
    if (subject == column && !range.allowsNulls && range.low && range.low == range.high) return range.low;
  }
  return std::nullopt;
}

bool PartitionFilter::mayPassAny(const Batch& values) const {
  return std::ranges::none_of(tests, [&](const Test& test) { return test(values).empty(); });
}

std::vector<const NamedPartition*> PartitionFilter::choose(std::vector<const NamedPartition*> partitions) const {
  for (const Test& test : tests) {
    std::vector<const NamedPartition*> passing;
    for (size_t begin = 0; begin < partitions.size(); begin += kBatchSize) {
      const auto batch = std::span(partitions).subspan(begin, std::min(kBatchSize, partitions.size() - begin));
      for (const uint32_t row : test(valuesOf(batch))) passing.push_back(batch[row]);
    }
    partitions = std::move(passing);
  }
  return partitions;
}

void PartitionFilter::apply(Partitions& partitions) const {
  if (tests.empty()) return;
  std::vector<const NamedPartition*> all;
  for (const NamedPartition& partition : partitions) all.push_back(&partition);
  Partitions kept;
  for (const NamedPartition* partition : choose(std::move(all)))
    kept.insert(kept.end(), partitions.extract(partition->first));
  partitions = std::move(kept);
}

std::optional<Partition> PartitionMap::changed(std::optional<Partition> partition, const Change& change) {
  if (change.operation == Operation::Erase) return std::nullopt;
  if (change.operation != Operation::Append || !partition || partition->isDropped) return change.partition;
  partition->pieces.insert(partition->pieces.end(), change.partition.pieces.begin(), change.partition.pieces.end());
  return partition;
}

std::optional<Partition> PartitionMap::find(const std::string& name) const {
  const auto change = changes_.find(name);
  const bool needsSource = change == changes_.end() || change->second.operation == Operation::Append;
  std::optional<Partition> known = needsSource && source_ ? source_->find(name) : std::nullopt;
  return change == changes_.end() ? known : changed(std::move(known), change->second);
}

Partitions PartitionMap::withChanges(Partitions partitions) const {
  for (const auto& [name, change] : changes_) {
    partitions.erase(name);
    if (std::optional<Partition> partition = find(name)) partitions.emplace(name, std::move(*partition));
  }
  return partitions;
}

Partitions PartitionMap::select(const PartitionFilter& filter) const {
  Partitions partitions = withChanges(source_ ? source_->candidates(filter) : Partitions());
  filter.apply(partitions);
  return partitions;
}

Partitions PartitionMap::withOwnLocations() const {
  Partitions partitions = withChanges(source_ ? source_->withOwnLocations() : Partitions());
  std::erase_if(partitions, [](const NamedPartition& each) { return each.second.location.empty(); });
  return partitions;
}

void PartitionMap::append(const std::string& name, Partition partition) {
  Change addition{Operation::Append, std::move(partition)};
  const auto earlier = changes_.find(name);
  if (earlier == changes_.end()) {
    changes_.emplace(name, std::move(addition));
  } else if (earlier->second.operation == Operation::Erase) {
    earlier->second = {Operation::Replace, std::move(addition.partition)};
  } else {
    OSMIA_CHECK(earlier->second.operation != Operation::Reorganize);
    earlier->second.partition = *changed(std::move(earlier->second.partition), addition);
  }
}

void PartitionMap::replace(const std::string& name, Partition partition) {
  changes_[name] = {Operation::Replace, std::move(partition)};
}

void PartitionMap::forgetAdditions() {
  std::erase_if(changes_, [](const auto& each) { return each.second.operation == Operation::Append; });
}

void PartitionMap::reorganize(const std::string& name, Partition partition) {
  const auto earlier = changes_.find(name);
  OSMIA_CHECK(earlier == changes_.end() || earlier->second.operation == Operation::Reorganize);
  changes_[name] = {Operation::Reorganize, std::move(partition)};
}

}  // namespace osmia::engine
