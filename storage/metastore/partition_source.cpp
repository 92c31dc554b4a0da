#include "storage/metastore/partition_source.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "storage/formats/containers.h"
#include "storage/metastore/formats.h"
#include "storage/metastore/locations.h"
#include "storage/table/partitions.h"

namespace osmia::engine::metastore {
namespace {

constexpr const char* kNullText = "__HIVE_DEFAULT_PARTITION__";

/// The server makes a pattern of a value, without escaping all that is special there.
bool isPlainText(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return isLetter(c) || isDigit(c) || c == '-' || c == '_'; });
}

/// Two partitions of the Metastore's with equal values are one, if their folders are spellings of one name.
void mergeSpelling(Partition& first, const Partition& second, const std::string& name) {
  if (!second.whyUnreadable.empty()) first.whyUnreadable = second.whyUnreadable;
  if (first.location.empty() && second.location.empty() && !first.format && !second.format &&
      first.columnCount == second.columnCount) {
    return;
  }
  first.whyUnreadable = fmt::format("the Metastore has `{}` twice, with other locations, formats or columns", name);
}

}  // namespace

Texts valueTextsOf(std::string_view name) {
  Texts texts;
  for (const std::string_view step : splitText(name, '/')) {
    const std::optional<PartitionStep> parsed = parsePartitionStep(step);
    texts.push_back(parsed && parsed->text ? *parsed->text : kNullText);
  }
  return texts;
}

MetastorePartitions::MetastorePartitions(TableRecord record, const Table& table, Access& access)
    : record_(std::move(record)),
      columns_(table.partitionSchema()),
      location_(table.location),
      format_(table.format),
      access_(access) {}

/// As in Spark, text that is no value of the column's type is NULL.
std::vector<Value> MetastorePartitions::valuesOf(const Texts& texts, const TimeZone& zone) const {
  if (texts.size() != columns_.size()) {
    throw SqlError("the Metastore at `{}` has a partition of `{}` with {} value(s), not {}", access_.client.uri(),
                   record_.name.toString(), texts.size(), columns_.size());
  }
  std::vector<Value> values;
  for (const std::string& text : texts) {
    const Type& type = columns_[values.size()].type;
    const bool isNull = text.empty() || text == kNullText;
    values.push_back(isNull ? Value::null(type)
                            : parsePartitionValue({.text = text}, type, zone).value_or(Value::null(type)));
  }
  return values;
}

void MetastorePartitions::list(const std::vector<std::optional<Value>>& wanted) const {
  constexpr size_t kMostNarrowListings = 16;
  const Texts any(columns_.size());
  Texts texts = any;
  for (size_t i = 0; i < wanted.size() && listings_.size() < kMostNarrowListings; ++i) {
    const bool isString = wanted[i] && !wanted[i]->isNull() && columns_[i].type.is(TypeKind::String);
    if (isString && isPlainText(wanted[i]->asString())) texts[i] = wanted[i]->asString();
  }
  if (listings_.contains(any) || listings_.contains(texts)) return;
  for (const std::string& nameOnServer : access_.client.partitionNames(record_.name, texts)) {
    std::vector<Value> values = valuesOf(valueTextsOf(nameOnServer), access_.context.timeZone());
    Listed& listed = listed_[partitionName(columns_, values)];
    listed.values = std::move(values);
    listed.namesOnServer.insert(nameOnServer);
  }
  listings_.insert(std::move(texts));
}

void MetastorePartitions::fetch(const Texts& names) const {
  Texts missing;
  for (const std::string& name : names) {
    const Listed& listed = listed_.at(name);
    if (!listed.isFetched) missing.insert(missing.end(), listed.namesOnServer.begin(), listed.namesOnServer.end());
  }
  access_.client.forEachPartition(record_.name, missing, [&](const PartitionRecord& record) {
    Partition partition = partitionOf(record);
    const auto listed = listed_.find(partitionName(columns_, partition.values));
    if (listed == listed_.end() || listed->second.isFetched) return;
    if (listed->second.partition) return mergeSpelling(*listed->second.partition, partition, listed->first);
    listed->second.partition = std::move(partition);
  });
  for (const std::string& name : names) listed_.at(name).isFetched = true;
}

bool MetastorePartitions::isUsualFolder(const std::string& path, const std::vector<Value>& values) const {
  if (!isUnder(path, location_)) return false;
  const std::vector<std::string_view> steps = splitText(pathBelow(location_, path), '/');
  if (steps.size() != columns_.size()) return false;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::optional<PartitionStep> step = parsePartitionStep(steps[i]);
    if (!step || !equalsIgnoreCase(step->key, columns_[i].name) ||
        parsePartitionValue(*step, columns_[i].type, access_.context.timeZone()) != values[i]) {
      return false;
    }
  }
  return true;
}

/// A partition of a Hive table keeps the format and the columns that the table had when it was made.
void MetastorePartitions::compareStorage(const StorageRecord& storage, Partition& partition) const {
  const StorageRecord& tables = record_.storage;
  if (storage.serDe != tables.serDe || storage.inputFormat != tables.inputFormat ||
      storage.serDeParameters != tables.serDeParameters) {
    DeclaredFormat own = formatOf(record_, storage);
    partition.whyUnreadable = own.whyUnreadable;
    // Else it would take its table's.
    if (own.spec.name.ends_with("serde")) own.spec.options[kContainerOption] = containerOf(own.spec);
    if (!readsAlike(own.spec, format_)) partition.format = std::make_shared<FormatSpec>(std::move(own.spec));
  }
  if (storage.columns == tables.columns || storage.columns.empty() || !partition.whyUnreadable.empty()) return;
  if (makeFileFormat(partition.format ? *partition.format : format_, access_.context)->matchesColumnsByName()) return;
  // Hive reads such files with the partition's columns, and then converts their values to the table's.
  for (size_t i = 0; i < std::min(storage.columns.size(), tables.columns.size()); ++i) {
    const std::string& type = storage.columns[i].type;
    if (equalsIgnoreCase(type, tables.columns[i].type)) continue;
    partition.whyUnreadable = fmt::format(
        "it has `{}` as {}, and its table as {}; ALTER TABLE ... CHANGE COLUMN ... CASCADE in Hive mends that",
        tables.columns[i].name, type, tables.columns[i].type);
  }
  if (storage.columns.size() < tables.columns.size()) partition.columnCount = storage.columns.size();
}

Partition MetastorePartitions::partitionOf(const PartitionRecord& record) const {
  Partition partition{.values = valuesOf(record.values, access_.context.timeZone())};
  if (!format_.isSparkSource) compareStorage(record.storage, partition);
  const ResolvedLocation location(record.storage.location, access_.context);
  if (!location.problem.empty()) partition.whyUnreadable = location.problem;
  if (isTrue(record.parameters, "is_archived")) partition.whyUnreadable = "it is archived";
  if (isUsualFolder(location.path, partition.values)) {
    partition.recordedFolder = location.path;
  } else {
    partition.location = location.path;
  }
  return partition;
}

std::optional<Partition> MetastorePartitions::find(const std::string& name) const {
  const std::vector<Value> values = valuesOf(valueTextsOf(name), TimeZone());
  list({values.begin(), values.end()});
  if (!listed_.contains(name)) return std::nullopt;
  fetch({name});
  return listed_.at(name).partition;
}

Partitions MetastorePartitions::candidates(const PartitionFilter& filter) const {
  std::vector<std::optional<Value>> wanted;
  for (size_t column = 0; column < columns_.size(); ++column) wanted.push_back(filter.onlyValueOf(column));
  list(wanted);
  Partitions passing;
  for (const auto& [name, listed] : listed_)
    passing.emplace_hint(passing.end(), name, Partition{.values = listed.values});
  filter.apply(passing);
  Texts names;
  for (const auto& [name, partition] : passing) names.push_back(name);
  fetch(names);

  Partitions found;
  for (const std::string& name : names) {
    if (const std::optional<Partition>& partition = listed_.at(name).partition) found.emplace(name, *partition);
  }
  return found;
}

PartitionTotals MetastorePartitions::totals() const {
  list({});
  return {.count = listed_.size()};
}

std::string MetastorePartitions::nameOf(const PartitionRecord& record) const {
  return partitionName(columns_, valuesOf(record.values, access_.context.timeZone()));
}

Texts MetastorePartitions::namesOnServer(const std::string& name) const {
  std::set<std::string> names;
  if (const auto listed = listed_.find(name); listed != listed_.end()) names = listed->second.namesOnServer;
  if (const auto added = added_.find(name); added != added_.end())
    names.insert(added->second.begin(), added->second.end());
  return {names.begin(), names.end()};
}

void MetastorePartitions::noteAdded(const std::string& name, const PartitionRecord& added) {
  Schema keys;
  std::vector<Value> texts;
  for (const std::string& text : added.values) {
    keys.push_back({toLowerAscii(columns_[keys.size()].name), TypeKind::String});
    texts.push_back(Value::string(text));
  }
  added_[name].push_back(partitionName(keys, texts));
}

}  // namespace osmia::engine::metastore
