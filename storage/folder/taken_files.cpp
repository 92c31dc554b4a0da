#include "storage/folder/taken_files.h"

#include <set>

#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "core/runtime/contention.h"
#include "storage/folder/intent.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kPrefix = ".taken-by-osmia-";

void moveBack(FileSystem& files, const std::string& from, const std::string& to) {
  createLastingFolders(files, to);
  for (const FileInfo& entry : files.list(from)) {
    const std::string target = pathUnder(to, lastNameOf(entry.path));
    if (lastNameOf(entry.path).starts_with(kOwnPrefix)) continue;  // A store keeps its lock here.
    if (entry.isDirectory) {
      moveBack(files, entry.path, target);
    } else {
      files.rename(entry.path, firstFreePath(files, target));
    }
  }
  files.syncDirectory(to);
}

void putBack(FileSystem& files, const std::string& folder) {
  if (!files.info(folder)) return;  // An overwrite has set it aside.
  moveBack(files, folder, parentOf(folder));
  files.remove(folder);
  files.syncDirectory(parentOf(folder));
}

}  // namespace

bool TakenFiles::isHidingPlace(std::string_view name) { return name.starts_with(kPrefix); }

TakenFiles::TakenFiles(FileSystem& files, const std::string& home, const std::string& loadName,
                       const std::vector<FileInfo>& taken)
    : files_(files), folder_(pathUnder(home, std::string(kPrefix) + loadName)) {
  try {
    createLastingFolders(files, folder_);
    lock_ = files.tryLock(folder_, LockMode::Exclusive);
    if (!lock_) throw SqlError("another statement is loading the files of `{}`", home);
    std::set<std::string> hidingFolders;
    std::set<std::string> emptiedFolders;
    for (const FileInfo& file : taken) {
      const std::optional<FileInfo> present = files.info(file.path);
      if (!present) throw WriteConflict(ErrorClass::WriteConflict, "`{}` has gone meanwhile", file.path);
      if (!isSameFile(*present, file)) throw SqlError("`{}` has changed while it was loaded", file.path);
      const std::string hidden = pathUnder(folder_, pathBelow(home, file.path));
      if (hidingFolders.insert(parentOf(hidden)).second) createLastingFolders(files, parentOf(hidden));
      files.rename(file.path, hidden);
      emptiedFolders.insert(parentOf(file.path));
    }
    for (const std::string& folder : hidingFolders) files.syncDirectory(folder);
    for (const std::string& folder : emptiedFolders) files.syncDirectory(folder);
  } catch (const WriteConflict&) {
    putBack(files, folder_);
    throw;
  } catch (const SqlError& error) {
    putBack(files, folder_);
    throw error.withHint("LOAD DATA takes its files. To copy them, write LOAD DATA LOCAL.");
  }
}

TakenFiles::~TakenFiles() {
  try {
    if (lock_) putBack(files_, folder_);
  } catch (const SqlError&) {
    // The next load from there puts them back.
  }
}

void TakenFiles::deleteForGood() {
  const std::unique_ptr<FileLock> lock = std::move(lock_);
  try {
    files_.remove(folder_);
    files_.syncDirectory(parentOf(folder_));
  } catch (const SqlError&) {
    // The load stands, and the next one from there deletes them.
  }
}

void TakenFiles::settleLeftOvers(FileSystem& files, const std::string& home, const IsLoaded& isLoaded) {
  for (const FileInfo& entry : files.list(home)) {
    const std::string_view name = lastNameOf(entry.path);
    if (!isHidingPlace(name)) continue;
    const std::unique_ptr<FileLock> lock = files.tryLock(entry.path, LockMode::Exclusive);
    if (!lock) continue;
    if (isLoaded(std::string(name.substr(kPrefix.size())))) {
      files.remove(entry.path);
    } else {
      putBack(files, entry.path);
    }
  }
}

}  // namespace osmia::engine
