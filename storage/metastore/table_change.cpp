#include "storage/metastore/table_change.h"

#include <algorithm>

#include "core/io/path_text.h"
#include "storage/metastore/formats.h"
#include "storage/metastore/locations.h"
#include "storage/table/partitions.h"

namespace osmia::engine::metastore {
namespace {

/// Without it, the Metastore notes the present time as that of the last change.
constexpr const char* kChangeTimeKey = "transient_lastDdlTime";

/// Hive answers count(*) from them. Returns whether there were any.
bool removeStatistics(Parameters& parameters) {
  return std::erase_if(parameters, [](const auto& each) { return isStatistic(each.first); }) > 0;
}

}  // namespace

SeenTable::SeenTable(const TableRecord& record, Access& access) : record(record) {
  Table read = tableOf(record, access);
  if (read.partitionColumnCount > 0 && !read.findsPartitions &&
      read.partitionColumnCount == record.partitionColumns.size()) {
    partitions = std::make_shared<MetastorePartitions>(record, read, access);
    read.partitions = PartitionMap(partitions);
  } else if (read.partitionColumnCount > 0 && !read.findsPartitions && read.whyUnreadable.empty()) {
    read.whyUnreadable = read.whyUnwritable = "Spark's partition columns for it are not the Metastore's";
  }
  table = std::make_shared<const Table>(std::move(read));
}

TableFolders& TableChange::tableFolders() {
  if (!tableFolders_) tableFolders_.emplace(after_, folders_, access_.context);
  return *tableFolders_;
}

/// Whether new rows take the place of the partitions that go, as opposed to those just being dropped.
bool TableChange::replacesRows() const {
  const auto& changes = after_.partitions.changes();
  return std::ranges::any_of(after_.partitions.written(), [&](const NamedPartition& written) {
    const auto change = changes.find(written.first);
    return change == changes.end() || change->second.operation != Operation::Erase;
  });
}

bool TableChange::changesHowFilesAreRead() const {
  Schema oldColumns = after_.dataSchema();  // Nothing has been counted of those that are added.
  oldColumns.resize(before_.dataColumnCount());
  return !readsAlike(before_.format, after_.format) || oldColumns != before_.dataSchema();
}

bool TableChange::makesStatisticsStale() const {
  return !after_.partitions.written().empty() || !after_.partitions.changes().empty() ||
         before_.location != after_.location || changesHowFilesAreRead();
}

/// Changes are made to the record as it is by now, so that they undo nobody else's.
TableRecord TableChange::latestRecord() const {
  const TableRecord& seen = seen_.record;
  const auto layoutOf = [](const TableRecord& record) {
    return std::tuple(locationOf(record), record.storage.columns, record.partitionColumns, record.storage.serDe,
                      record.storage.inputFormat, record.storage.serDeParameters, record.storage.isBucketed(),
                      isTrue(record.parameters, "transactional"));
  };
  const std::optional<TableRecord> latest = access_.client.findTable(seen.name);
  if (latest && layoutOf(*latest) == layoutOf(seen)) return *latest;
  throw SqlError(ErrorClass::WriteConflict, "`{}` was {} in the Metastore at `{}` while this statement ran",
                 seen.name.toString(), latest ? "changed" : "dropped", access_.client.uri())
      .withHint("Run the statement again.");
}

void TableChange::alterTable(TableRecord& record) {
  const bool isRedefined = !haveSameDefinition(before_, after_);
  if (isRedefined) changeDefinition(before_, after_, record, access_);
  const bool hadStatistics = makesStatisticsStale() && removeStatistics(record.parameters);
  const bool isWritten = after_.partitions.written().contains("");
  if (!isRedefined && !hadStatistics && !isWritten) return;
  record.parameters.erase(kChangeTimeKey);
  // In Osmia, a change to a table's columns holds for all of its partitions.
  access_.client.alterTable(record.name, record, record.storage.columns != seen_.record.storage.columns);
}

/// For a table whose partitions Spark finds by listing its folder.
void TableChange::checkFoldersSayAll() const {
  for (const auto& [name, change] : after_.partitions.changes()) {
    const Partition& partition = change.partition;
    const bool keepsFolder = partition.isDropped && !before_.isManaged;
    if (partition.location.empty() && !keepsFolder) continue;
    throw SqlError("the partitions of `{}` are its folders, and the Metastore has no list of them",
                   seen_.record.name.toString())
        .withHint("MSCK REPAIR TABLE in Spark makes one.");
  }
}

/// A partition that is renamed keeps what the Metastore has for it. Any other is as its table is.
PartitionRecord TableChange::modelOfNewPartitions(const TableRecord& table) const {
  PartitionRecord model(table);
  model.storage.serDeParameters.erase("path");
  const auto isReplaced = [](const auto& change) { return change.second.operation == Operation::Replace; };
  const auto& changes = after_.partitions.changes();
  if (changes.size() != 2 || std::ranges::count_if(changes, isReplaced) != 1) return model;
  access_.client.forEachPartition(table.name, erasedNames(), [&](PartitionRecord old) { model = std::move(old); });
  removeStatistics(model.parameters);
  return model;
}

/// One for each spelling of its folder, since Spark and Hive read only the folders that the Metastore names.
std::vector<PartitionRecord> TableChange::recordsOfNew(const Partition& partition, const PartitionRecord& model,
                                                       const std::string& near) {
  const auto recordOf = [&](std::string_view name, const std::string& folder) {
    PartitionRecord record = model;
    record.values = valueTextsOf(name);
    record.storage.location = uriOf(folder, near, access_.context);
    return record;
  };
  const std::string name = partitionName(after_.partitionSchema(), partition.values, access_.context.timeZone());
  if (!partition.location.empty()) return {recordOf(name, partition.location)};
  const Partition usual{.values = partition.values};
  const std::string forNewFiles = tableFolders().folderForNewFiles(usual);
  std::vector<PartitionRecord> records{recordOf(pathBelow(after_.location, forNewFiles), forNewFiles)};
  for (const FileInfo& folder : tableFolders().foldersOf(usual)) {
    PartitionRecord record = recordOf(pathBelow(after_.location, folder.path), folder.path);
    if (std::ranges::count(records, record.values, &PartitionRecord::values) == 0) {
      records.push_back(std::move(record));
    } else if (folder.path != forNewFiles) {
      throw SqlError("the partition `{}` lies in both `{}` and `{}`, and a Metastore can name only one", name,
                     forNewFiles, folder.path)
          .withHint("Move its files into one of the folders, and remove the other.");
    }
  }
  return records;
}

void TableChange::addPartitions(const TableRecord& table) {
  std::optional<PartitionRecord> model;
  std::vector<PartitionRecord> records;
  for (const auto& [name, change] : after_.partitions.changes()) {
    if (change.operation == Operation::Erase || seen_.partitions->find(name)) continue;
    if (!model) model = modelOfNewPartitions(table);
    for (PartitionRecord& record : recordsOfNew(change.partition, *model, locationOf(table))) {
      seen_.partitions->noteAdded(name, record);
      records.push_back(std::move(record));
    }
  }
  access_.client.addPartitions(table.name, records);
}

/// The Metastore may have counted the files of a partition that was just added, so those are among them.
Texts TableChange::namesOfAltered() const {
  std::set<std::string> names;
  for (const auto& [name, change] : after_.partitions.changes()) {
    if (change.operation == Operation::Replace) names.insert(name);
  }
  for (const auto& [name, partition] : after_.partitions.written()) names.insert(name);
  if (changesHowFilesAreRead()) {
    for (const auto& [name, partition] : before_.partitions.all()) names.insert(name);
  }
  Texts namesOnServer;
  for (const std::string& name : names)
    std::ranges::move(seen_.partitions->namesOnServer(name), std::back_inserter(namesOnServer));
  return namesOnServer;
}

/// Gives the record the partition's folder and format. Returns whether that has changed it.
bool TableChange::applyReplacement(const Partition& wanted, const TableRecord& table, PartitionRecord& record) {
  const bool staysInUsualFolder =
      !wanted.recordedFolder.empty() && wanted.location.empty() && before_.location == after_.location;
  bool hasMoved = false;
  if (!staysInUsualFolder) {
    const std::string folder = tableFolders().folderForNewFiles({.values = wanted.values, .location = wanted.location});
    hasMoved = folder != ResolvedLocation(record.storage.location, access_.context).path;
    if (hasMoved) record.storage.location = uriOf(folder, locationOf(table), access_.context);
  }
  return writePartitionFormat(wanted, after_, table, record.storage) || hasMoved;
}

void TableChange::alterPartitions(const TableRecord& table, const NoteUndo& noteUndo) {
  std::vector<PartitionRecord> records;
  std::vector<PartitionRecord> fittingOldFiles;
  access_.client.forEachPartition(table.name, namesOfAltered(), [&](PartitionRecord record) {
    const std::string name = seen_.partitions->nameOf(record);
    const bool isWritten = after_.partitions.written().contains(name);
    const bool hadStatistics = removeStatistics(record.parameters);
    const PartitionRecord old = record;
    const auto change = after_.partitions.changes().find(name);
    const bool isReplaced = change != after_.partitions.changes().end() &&
                            change->second.operation == Operation::Replace &&
                            applyReplacement(change->second.partition, table, record);
    if (!hadStatistics && !isWritten && !isReplaced) return;
    if (isWritten && isReplaced) fittingOldFiles.push_back(old);
    if (isWritten) record.storage.columns = table.storage.columns;  // Its new files have them all.
    record.parameters.erase(kChangeTimeKey);
    records.push_back(std::move(record));
  });
  noteUndo([&client = access_.client, name = table.name, fittingOldFiles] {
    client.alterPartitions(name, fittingOldFiles);
  });
  access_.client.alterPartitions(table.name, records);
}

Texts TableChange::erasedNames() const {
  Texts names;
  for (const auto& [name, change] : after_.partitions.changes()) {
    if (change.operation == Operation::Erase)
      std::ranges::move(seen_.partitions->namesOnServer(name), std::back_inserter(names));
  }
  return names;
}

void TableChange::dropPartitions() { access_.client.dropPartitions(seen_.record.name, erasedNames()); }

void TableChange::beforeFiles(const NoteUndo& noteUndo) {
  if (haveSameDefinition(before_, after_) && !makesStatisticsStale()) return;
  if (!seen_.partitions) checkFoldersSayAll();
  TableRecord record = latestRecord();
  alterTable(record);
  if (!seen_.partitions) return;
  addPartitions(record);
  alterPartitions(record, noteUndo);
  if (!replacesRows()) dropPartitions();
}

void TableChange::afterFiles() {
  if (!seen_.partitions || !replacesRows()) return;
  try {
    dropPartitions();
  } catch (const SqlError& failure) {
    access_.context.warn(fmt::format("the partitions of `{}` that were emptied may still be listed: {}",
                                     seen_.record.name.toString(), failure.what()));
  }
}

}  // namespace osmia::engine::metastore
