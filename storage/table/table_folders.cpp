#include "storage/table/table_folders.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"
#include "storage/formats/text/format_options.h"
#include "storage/table/file_choice.h"
#include "storage/table/partitions.h"

namespace osmia::engine {

std::string partitionBaseOf(const Table& table, const FileInfo& match) {
  const std::string folder = match.isDirectory ? match.path : parentOf(match.path);
  const std::optional<std::string> base = FormatOptions(table.format).text("basePath");
  if (!base || !table.format.isSparkSource) return folder;
  if (!isAtOrUnder(folder, *base)) throw SqlError("`{}` does not lie under the basePath `{}`", match.path, *base);
  return *base;
}

void checkIsPlainFolderTable(const Table& table) {
  if (!FormatOptions(table.format).flag("transactional", false)) return;
  throw SqlError(ErrorClass::UnsupportedFeature, "writing to the folder of a `transactional` table is not supported")
      .withHint("Such a table can be read. Write to one that is not transactional.");
}

TableFolders::TableFolders(const Table& table, FolderSnapshot& folders, const StatementContext& context)
    : table_(table),
      columns_(table.partitionSchema()),
      folders_(folders),
      context_(context),
      validWriteIds_(table.validWriteIds ? *table.validWriteIds : ValidWriteIds()) {
  folders.enter(table.location);
}

std::string TableFolders::stepName(size_t level, const Value& value) const {
  return partitionName({columns_[level]}, {value});
}

std::vector<Value> TableFolders::valuesAbove(const FileInfo& top) const {
  std::vector<Value> values;
  const std::string folder = top.isDirectory ? top.path : parentOf(top.path);
  for (const std::string_view name : splitText(pathBelow(partitionBaseOf(table_, top), folder), '/')) {
    const std::optional<PartitionStep> step = parsePartitionStep(name);
    if (!step || values.size() == columns_.size()) continue;
    const Field& column = columns_[values.size()];
    const std::optional<Value> value = parsePartitionValue(*step, column.type, context_.timeZone());
    if (!value || !equalsIgnoreCase(step->key, column.name))
      throw SqlError("the folder `{}` does not name a value of the column `{}`", folder, column.name);
    values.push_back(*value);
  }
  return values;
}

const std::vector<TableFolders::Place>& TableFolders::tops() {
  if (tops_) return *tops_;
  std::vector<Place> tops;
  for (const FileInfo& match : matchPath(folders_, table_.location)) tops.push_back({match, valuesAbove(match)});
  return tops_.emplace(std::move(tops));
}

const TableFolders::Subfolders& TableFolders::subfoldersOf(const Place& place) {
  const auto [known, isNew] = subfolders_.try_emplace(place.entry.path);
  Subfolders& subfolders = known->second;
  if (!isNew || !place.entry.isDirectory) return subfolders;
  context_.checkCancelled();
  const size_t level = place.values.size();
  for (const FileInfo& entry : folders_.list(place.entry.path)) {
    const std::optional<PartitionStep> step = parsePartitionStep(lastNameOf(entry.path));
    if (!entry.isDirectory || !step || !equalsIgnoreCase(step->key, columns_[level].name)) continue;
    const std::optional<Value> value = parsePartitionValue(*step, columns_[level].type, context_.timeZone());
    if (!value) {
      subfolders.misnamed.push_back(entry.path);
      continue;
    }
    Place& deeper = subfolders.byValue[stepName(level, *value)].emplace_back(Place{entry, place.values});
    deeper.values.push_back(*value);
  }
  return subfolders;
}

void TableFolders::collectPartitions(const Place& place, const PartitionFilter& filter, Partitions& found) {
  if (place.values.size() == columns_.size()) {
    found.try_emplace(partitionName(columns_, place.values), Partition{.values = place.values});
    return;
  }
  const Subfolders& subfolders = subfoldersOf(place);
  if (!subfolders.misnamed.empty() &&
      (table_.findsPartitions || context_.isSetTo("hive.msck.path.validation", "throw"))) {
    throw SqlError("the folder `{}` does not name a value of type {}", subfolders.misnamed.front(),
                   columns_[place.values.size()].type.toString());
  }
  std::vector<const Place*> allowed;
  std::vector<std::string> toList;
  for (const auto& [name, places] : subfolders.byValue) {
    if (!filter.allows(place.values.size(), places.front().values.back())) continue;
    for (const Place& deeper : places) {
      allowed.push_back(&deeper);
      if (deeper.values.size() < columns_.size()) toList.push_back(deeper.entry.path);
    }
  }
  folders_.listTogether(toList, context_);
  for (const Place* deeper : allowed) collectPartitions(*deeper, filter, found);
}

Partitions TableFolders::findPartitions(const PartitionFilter& filter) {
  Partitions found;
  for (const Place& top : tops()) collectPartitions(top, filter, found);
  filter.apply(found);
  // A folder that a partition of another name has taken along, as in a rename, is not a partition of its own too.
  std::set<std::string> taken;
  for (const auto& [name, partition] : table_.partitions.withOwnLocations()) taken.insert(partition.location);
  if (taken.empty()) return found;
  std::erase_if(found, [&](const NamedPartition& partition) {
    const auto isTaken = [&](const FileInfo& folder) { return taken.contains(folder.path); };
    const std::optional<Partition> recorded = table_.partitions.find(partition.first);
    return std::ranges::all_of(foldersOf(partition.second), isTaken) && (!recorded || recorded->isDropped);
  });
  return found;
}

Partitions TableFolders::partitions(const PartitionFilter& filter) {
  if (columns_.empty()) return {{"", {}}};
  Partitions all = table_.partitions.select(filter);
  if (table_.findsPartitions) all.merge(findPartitions(filter));
  std::erase_if(all, [](const NamedPartition& each) { return each.second.isDropped; });
  return all;
}

FolderSnapshot::Covers TableFolders::foldersPassing(const PartitionFilter& filter) const {
  if (filter.tests.empty() || isGlob(table_.location)) return nullptr;
  return [filter, columns = columns_, top = table_.location, zone = context_.timeZone()](const std::string& folder) {
    const std::vector<std::string_view> names = splitText(pathBelow(top, folder), '/');
    Partitions one{{"", {}}};
    for (size_t level = 0; level < columns.size(); ++level) {
      const std::optional<PartitionStep> step = level < names.size() ? parsePartitionStep(names[level]) : std::nullopt;
      const bool isOfColumn = step && equalsIgnoreCase(step->key, columns[level].name);
      const std::optional<Value> value =
          isOfColumn ? parsePartitionValue(*step, columns[level].type, zone) : std::nullopt;
      if (!value) return true;
      one.begin()->second.values.push_back(*value);
    }
    filter.apply(one);
    return !one.empty();
  };
}

/// The places whose paths agree with `values`, and fix at least the first `depth` of them.
std::vector<TableFolders::Place> TableFolders::placesMatching(const std::vector<Value>& values, size_t depth) {
  std::vector<Place> pending;
  std::ranges::copy_if(tops(), std::back_inserter(pending), [&](const Place& top) {
    return std::equal(top.values.begin(), top.values.end(), values.begin());
  });
  std::vector<Place> matching;
  for (size_t next = 0; next < pending.size(); ++next) {
    const Place place = pending[next];
    const size_t level = place.values.size();
    if (level >= depth) {
      matching.push_back(place);
      continue;
    }
    const auto& byValue = subfoldersOf(place).byValue;
    if (const auto deeper = byValue.find(stepName(level, values[level])); deeper != byValue.end())
      pending.insert(pending.end(), deeper->second.begin(), deeper->second.end());
  }
  return matching;
}

std::vector<FileInfo> TableFolders::foldersOf(const Partition& partition) {
  const bool isElsewhere = !partition.location.empty() && !isUnder(partition.location, table_.location);
  std::vector<FileInfo> spellings;
  if (!isElsewhere) {
    for (Place& place : placesMatching(partition.values, columns_.size())) spellings.push_back(std::move(place.entry));
  }
  // A location that is only one spelling of the partition's name hides none of the others.
  if (partition.location.empty() ||
      std::ranges::find(spellings, partition.location, &FileInfo::path) != spellings.end())
    return spellings;
  return matchPath(folders_, partition.location);
}

std::vector<FileInfo> TableFolders::filesOf(const Partition& partition) {
  if (transactionalKindOf(table_.format) != Transactional::No) return transactionalFilesOf(partition).insertedFiles();
  return FileChoice(table_.format, context_).filesAt(foldersOf(partition), folders_);
}

TransactionalFiles TableFolders::transactionalFilesOf(const Partition& partition) {
  return chooseTransactionalFiles(foldersOf(partition), transactionalKindOf(table_.format), validWriteIds_, folders_);
}

std::string TableFolders::folderForNewFiles(const Partition& partition) {
  if (!partition.location.empty()) return partition.location;
  if (!partition.recordedFolder.empty()) return partition.recordedFolder;
  const auto nameFrom = [&](size_t level) {
    const auto first = static_cast<ptrdiff_t>(level);
    return partitionName({columns_.begin() + first, columns_.end()},
                         {partition.values.begin() + first, partition.values.end()}, context_.timeZone());
  };
  const size_t fixedByLocation = tops().empty() ? 0 : tops().front().values.size();
  const std::string usual = pathUnder(table_.location, nameFrom(fixedByLocation));
  if (fixedByLocation == 0 && folders_.info(usual)) return usual;
  // As much of the path as exists keeps its spelling.
  for (size_t depth = columns_.size(); depth > 0; --depth) {
    const std::vector<Place> places = placesMatching(partition.values, depth);
    if (!places.empty()) return pathUnder(places.front().entry.path, nameFrom(places.front().values.size()));
  }
  if (fixedByLocation > 0) throw SqlError("the partition `{}` does not lie under `{}`", nameFrom(0), table_.location);
  return usual;
}

std::string TableFolders::locationToRecord(const std::vector<Value>& values) {
  const auto isTimestamp = [](const Field& column) { return column.type.is(TypeKind::Timestamp); };
  return std::ranges::any_of(columns_, isTimestamp) ? folderForNewFiles({.values = values}) : "";
}

}  // namespace osmia::engine
