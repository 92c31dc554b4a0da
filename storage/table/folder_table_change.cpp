#include "storage/table/folder_table_change.h"

#include <algorithm>
#include <utility>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"
#include "storage/folder/taken_files.h"
#include "storage/table/partitions.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

/// What jobs leave beside their rows, and what would be stale without them.
bool isJobMarker(std::string_view name) {
  return name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" || name.starts_with("_committed_") ||
         name.starts_with("_started_");
}

/// The name of the file that one of Hadoop's `.NAME.crc` checks, or else the name itself.
std::string_view withoutChecksumName(std::string_view name) {
  constexpr std::string_view kEnding = ".crc";
  const bool isChecksum = name.starts_with('.') && name.ends_with(kEnding) && name.size() > kEnding.size() + 1;
  return isChecksum ? name.substr(1, name.size() - kEnding.size() - 1) : name;
}

bool startsWithDigits(std::string_view text, size_t count) {
  return text.size() >= count && std::ranges::all_of(text.substr(0, count), isDigit);
}

/// `part-00000...` of Spark and Osmia, `part-m-00000` and `part-r-00000` of MapReduce, and `000000_0` of Hive.
bool isJobOutput(std::string_view name) {
  name = withoutChecksumName(name);
  for (const std::string_view prefix : {"part-", "part-m-", "part-r-"}) {
    if (name.starts_with(prefix) && startsWithDigits(name.substr(prefix.size()), 5)) return true;
  }
  const bool isHives =
      startsWithDigits(name, 6) && name.substr(6).starts_with('_') && startsWithDigits(name.substr(7), 1);
  // `202401_1.xlsx` is not Hive's: no job has so many tasks.
  return (isHives && name.starts_with('0')) || isJobMarker(name);
}

/// Their logs say which files count, so a file that is only put there is lost, and one that is removed is missed.
void refuseTableFormats(FolderSnapshot& folders, const std::string& location) {
  constexpr std::pair<std::string_view, std::string_view> kLogs[] = {{"_delta_log", "a Delta table"},
                                                                     {".hoodie", "a Hudi table"},
                                                                     {"metadata/version-hint.text", "an Iceberg table"},
                                                                     {"_spark_metadata", "a stream of Spark's"}};
  for (const auto& [log, owner] : kLogs) {
    if (folders.files().info(pathUnder(location, log)))
      throw SqlError("cannot write to `{}`, which belongs to {}", location, owner);
  }
}

}  // namespace

FolderTableChange::FolderTableChange(Table& table, FolderAccess access)
    : table_(table),
      access_(std::move(access)),
      write_(access_.writes.at(table.location)),
      folders_(table, access_.snapshot, access_.context),
      choice_(table.format, access_.context) {
  checkIsPlainFolderTable(table);
  refuseTableFormats(access_.snapshot, table.location);
  for (const auto& [name, partition] : table.partitions.withOwnLocations())
    partitionsByFolder_.emplace(partition.location, name);
}

Partition FolderTableChange::partitionOf(const std::vector<Value>& values) const {
  const std::string name = partitionName(table_.partitionSchema(), values);
  Partition partition = table_.partitions.find(name).value_or(Partition{.values = values});
  if (!partition.whyUnreadable.empty())
    throw SqlError("cannot change the partition `{}`: {}", name, partition.whyUnreadable);
  return partition;
}

/// The usual folders of two partitions never overlap, so they matter only to one with a location of its own.
void FolderTableChange::noteUsualFolders() {
  if (std::exchange(knowsUsualFolders_, true)) return;
  for (const auto& [name, partition] : folders_.partitions()) {
    for (const FileInfo& folder : folders_.foldersOf(partition)) partitionsByFolder_.emplace(folder.path, name);
  }
}

void FolderTableChange::checkIsOwnFolder(const std::string& folder, const std::vector<Value>& values) {
  if (partitionsByFolder_.empty()) return;
  const bool isNearUsualFolders = isAtOrUnder(folder, table_.location) || isAtOrUnder(table_.location, folder);
  if (isNearUsualFolders && !partitionOf(values).location.empty()) noteUsualFolders();
  const std::string name = partitionName(table_.partitionSchema(), values);
  const auto check = [&](const std::pair<const std::string, std::string>& owner) {
    if (owner.second == name) return;
    throw SqlError("cannot change `{}` for the partition `{}`, since `{}` holds the rows of the partition `{}`", folder,
                   name, owner.first, owner.second)
        .withHint("Give one of them a folder of its own, with ALTER TABLE ... PARTITION (...) and LOCATION.");
  };
  for (auto below = partitionsByFolder_.lower_bound(folder + "/");
       below != partitionsByFolder_.end() && isUnder(below->first, folder); ++below) {
    check(*below);
  }
  for (std::string above = folder; above != parentOf(above); above = parentOf(above)) {
    const auto [begin, end] = partitionsByFolder_.equal_range(above);
    std::for_each(begin, end, check);
  }
}

std::string FolderTableChange::openPartition(const std::vector<Value>& values) {
  const Schema columns = table_.partitionSchema();
  const TimeZone& zone = access_.context.timeZone();
  for (const Value& value : values) {
    if (!value.type().is(TypeKind::Timestamp) || value.isNull()) continue;
    if (zone.toInstant(zone.toWallClock(value.asInt64())) == value.asInt64()) continue;
    throw SqlError("the partition `{}` is the second of two hours of that name, so its folder would not read back",
                   partitionName(columns, values, zone))
        .withHint("Write the table with SET TIME ZONE 'UTC'.");
  }
  const std::string folder = folders_.folderForNewFiles(partitionOf(values));
  const std::optional<FileInfo> present = access_.snapshot.files().info(folder);
  if (present && !present->isDirectory)
    throw SqlError("cannot write to `{}`, which is a file and not a folder", folder);
  if (!present && !partitionOf(values).location.empty() && isGlob(folder))
    throw SqlError("cannot write to `{}`, which is a pattern and not one folder", folder);
  checkIsOwnFolder(folder, values);

  const std::string name = partitionName(columns, values);
  const std::optional<Partition> known = values.empty() ? std::nullopt : table_.partitions.find(name);
  if (known && known->format) {
    if (!emptiedPartitions_.contains(name)) {
      throw SqlError("cannot add to the partition `{}`, whose format is not the table's", name)
          .withHint("Replace its rows with INSERT OVERWRITE, which gives it the table's format.");
    }
    table_.partitions.replace(name,
                              {.values = values, .location = known->location, .recordedFolder = known->recordedFolder});
  }
  table_.partitions.noteWritten(name, values);
  const bool isRecorded = table_.findsPartitions ? !known || !known->isDropped : known && !known->isDropped;
  if (!values.empty() && !isRecorded) {
    table_.partitions.append(
        name, {.values = values, .location = table_.findsPartitions ? "" : folders_.locationToRecord(values)});
  } else if (!values.empty() && !table_.partitions.changes().contains(name)) {
    joinedPartitions_.insert(name);
  }
  return folder;
}

PartitionFilter FolderTableChange::joinedPartitions() const {
  const auto test = [names = joinedPartitions_, columns = table_.partitionSchema()](const Batch& partitions) {
    Selection joined;
    for (uint32_t row = 0; row < partitions.rowCount; ++row) {
      std::vector<Value> values;
      for (const VectorPtr& column : partitions.columns) values.emplace_back(*column, row);
      if (names.contains(partitionName(columns, values))) joined.push_back(row);
    }
    return joined;
  };
  return {.tests = {test}};
}

void FolderTableChange::checkReadsFile(const std::string& path) const {
  if (choice_.takes({.path = path, .modified = access_.context.startTime() * 1000})) return;
  throw SqlError("the table would not read its new file `{}`", path)
      .withHint("Write through a table without the options pathGlobFilter, modifiedBefore and modifiedAfter.");
}

void FolderTableChange::checkHoldsNoOtherData(const FileInfo& subfolder) const {
  if (isWarehouse(access_.snapshot.files(), subfolder.path))
    throw SqlError("refusing to overwrite `{}`, which is a warehouse", subfolder.path);
  if (const std::optional<std::string> other = access_.findTableIn(subfolder.path, table_.location))
    throw SqlError("refusing to overwrite `{}`, which holds the table `{}`", subfolder.path, *other);
}

void FolderTableChange::removeRowsIn(const std::string& folder) {
  access_.context.checkCancelled();
  const std::vector<FileInfo>& entries = access_.snapshot.list(folder);
  for (const FileInfo& entry : entries) {
    const std::string_view name = lastNameOf(entry.path);
    if (entry.isDirectory) {
      if (TakenFiles::isHidingPlace(name)) write_.setAside(entry, table_.location);  // Its files must not come back.
      if (isHiddenName(name) || !choice_.readsSubfolders()) continue;
      checkHoldsNoOtherData(entry);
      if (entry.isLink) {
        write_.remove(entry);  // What it points to is somebody else's.
        continue;
      }
      removeRowsIn(entry.path);
      write_.removeOnceEmpty(entry.path);
      continue;
    }
    // A checksum goes with its file.
    const std::string subject = pathUnder(folder, withoutChecksumName(name));
    const auto file = std::ranges::lower_bound(entries, subject, {}, &FileInfo::path);
    if (file == entries.end() || file->path != subject) continue;
    if (isJobMarker(lastNameOf(subject)) || (!isHiddenName(lastNameOf(subject)) && choice_.takes(*file)))
      write_.remove(entry);
  }
}

/// Nothing says that the folder is the job's own, so only what a job has written there is deleted.
void FolderTableChange::clearOutputFolder() {
  const std::string& folder = table_.location;
  std::vector<std::string> foreign;
  std::string aside;
  for (const FileInfo& entry : access_.snapshot.list(folder)) {
    if (!entry.isDirectory && isJobOutput(lastNameOf(entry.path))) {
      write_.remove(entry);
      continue;
    }
    if (entry.isDirectory) checkHoldsNoOtherData(entry);
    aside = write_.setAside(entry, folder);
    foreign.emplace_back(lastNameOf(entry.path));
  }
  if (foreign.empty()) return;
  const std::string more = foreign.size() > 1 ? fmt::format(" and {} more", foreign.size() - 1) : "";
  access_.context.warn(fmt::format("`{}` held other things than a job's output (`{}`{}), which are moved to `{}`",
                                   folder, foreign.front(), more, aside));
}

void FolderTableChange::removeRows(const std::vector<Value>& values) {
  const Partition partition = partitionOf(values);
  emptiedPartitions_.insert(partitionName(table_.partitionSchema(), values));
  table_.partitions.noteWritten(partitionName(table_.partitionSchema(), values), values);
  std::vector<FileInfo> folders = folders_.foldersOf(partition);
  // Also where there is nothing yet, another statement may be about to put something.
  if (folders.empty()) folders.push_back({.path = folders_.folderForNewFiles(partition), .isDirectory = true});
  for (const FileInfo& folder : folders) {
    if (!folder.isDirectory) throw SqlError("cannot write to `{}`, which is a file and not a folder", folder.path);
    refuseToOverwriteVitalFolder(folder.path, table_, access_.warehouseFolder, access_.context);
    checkIsOwnFolder(folder.path, values);
    write_.replace(folder.path);
    if (table_.format.isDirectoryOutput) return clearOutputFolder();
    dataFilesAt(access_.snapshot, {folder}, choice_.readsSubfolders());  // It refuses what cannot be read rightly.
    removeRowsIn(folder.path);
  }
}

void FolderTableChange::removePartition(const std::vector<Value>& values) {
  removeRows(values);
  access_.snapshot.noteRead(folders_.folderForNewFiles(partitionOf(values)), nullptr);
  for (const FileInfo& folder : folders_.foldersOf(partitionOf(values))) {
    for (std::string emptied = folder.path; isUnder(emptied, table_.location); emptied = parentOf(emptied))
      write_.removeOnceEmpty(emptied);
  }
}

void FolderTableChange::removeTable() {
  refuseToOverwriteVitalFolder(table_.location, table_, access_.warehouseFolder, access_.context);
  write_.replace(table_.location);
  access_.snapshot.noteRead(table_.location, nullptr);
  removeRowsIn(table_.location);
  write_.removeOnceEmpty(table_.location);
}

}  // namespace osmia::engine
