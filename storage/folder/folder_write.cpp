#include "storage/folder/folder_write.h"

#include <algorithm>

#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {

FolderWrite::FolderWrite(Journal& journal, FolderSnapshot& folders, const Waiter& waiter)
    : journal_(journal), folders_(folders), waiter_(waiter), context_(waiter.context()), id_(randomFileName()) {}

FolderWrite::~FolderWrite() {
  try {
    journal_.abandon(id_);
    for (const auto& [beside, aside] : asideFolders_) folders_.files().removeIfEmpty(aside);
  } catch (const SqlError&) {
    // Whoever clears the journal deletes them.
  }
}

/// A file is staged as close as can be to where it will lie: on the same disk, and behind the same permissions.
std::string FolderWrite::stage(const std::string& path) {
  receivingFolders_.insert(parentOf(path));
  // On a store, every look costs a request.
  if (isRemotePath(path) && isAtOrUnder(path, journal_.root())) return stageIn(journal_.root(), path);
  return stageIn(nearestExistingFolder(folders_.files(), parentOf(path)), path);
}

std::string FolderWrite::stageIn(const std::string& folder, const std::string& path) {
  const std::string staged = journal_.stagingPath(id_, folder);
  intent_.added.push_back({.path = path, .pathBeforeAdded = staged});
  return staged;
}

std::unique_ptr<File> FolderWrite::create(const std::string& path) { return folders_.files().create(stage(path)); }

void FolderWrite::copy(const FileInfo& source, const std::string& path) { copyFile(source, stage(path), context_); }

void FolderWrite::link(const FileInfo& source, const std::string& path) {
  linkOrCopyFile(source, stage(path), context_);
}

void FolderWrite::move(const FileInfo& source, const std::string& path) {
  remove(source);
  movedSources_.push_back(source);
  if (!folders_.files().info(source.path))
    throw WriteConflict(ErrorClass::WriteConflict, "`{}` has gone meanwhile", source.path);
  link(source, path);
}

void FolderWrite::takeBackAddedUnder(const std::string& folder) {
  const auto isThere = [&](const FileInfo& file) { return isUnder(file.path, folder); };
  for (const FileInfo& file : intent_.added) {
    if (isThere(file)) folders_.files().remove(file.pathBeforeAdded);
  }
  std::erase_if(intent_.added, isThere);
}

void FolderWrite::replace(const std::string& folder) {
  replacedFolders_.insert(folder);
  if (receivingFolders_.erase(folder) > 0) takeBackAddedUnder(folder);
}

/// A step that cannot be made must be found before the commit, since a committed write cannot be taken back.
void FolderWrite::requireChangeable(const std::string& folder) {
  if (changeableFolders_.insert(folder).second && !folders_.files().mayChange(folder))
    throw SqlError(ErrorClass::InsufficientPermissions, "cannot remove files from `{}`: Permission denied", folder);
}

void FolderWrite::moveAway(FileInfo entry, std::string to) {
  if (!removedPaths_.insert(entry.path).second) return;
  entry.pathBeforeAdded.clear();
  entry.pathAfterReplaced = std::move(to);
  intent_.removed.push_back(std::move(entry));
}

void FolderWrite::remove(const FileInfo& entry) {
  requireChangeable(parentOf(entry.path));
  // Nobody clears up after the readers of a remote table, so a local file that it takes goes at once too.
  moveAway(entry, isRemotePath(journal_.root()) ? "" : retiredPathOf(entry));
}

std::string FolderWrite::setAside(const FileInfo& entry, const std::string& beside) {
  FileSystem& files = folders_.files();
  requireChangeable(parentOf(entry.path));
  if (entry.isDirectory && !entry.isLink) requireChangeable(entry.path);  // Its `..` changes.
  const auto [known, isNew] = asideFolders_.try_emplace(
      beside, pathUnder(parentOf(beside), fmt::format(".{}.set-aside-{}", lastNameOf(beside), randomFileName())));
  const std::string& aside = known->second;
  if (isNew) {
    createLastingFolders(files, aside);
    copyPermissions(beside, aside);
    // The folder may be a link to another disk, or a mount point.
    const std::unique_ptr<File> trial = create(pathUnder(beside, "trial"));
    if (isRemotePath(beside)) trial->sync();
    intent_.added.pop_back();
    files.rename(trial->path(), pathUnder(aside, lastNameOf(trial->path())));
    files.remove(pathUnder(aside, lastNameOf(trial->path())));
  }
  if (entry.isDirectory && isRemotePath(entry.path)) {  // An object store moves only files.
    for (const FileInfo& child : folders_.list(entry.path)) setAside(child, beside);
    removeOnceEmpty(entry.path);
    return aside;
  }
  const std::string to = pathUnder(aside, pathBelow(beside, entry.path));
  createLastingFolders(files, parentOf(to));
  moveAway(entry, to);
  return aside;
}

void FolderWrite::prepare() {
  std::set<std::string> stagingFolders;
  for (FileInfo& file : intent_.added) {
    const std::optional<FileInfo> staged = folders_.files().info(file.pathBeforeAdded);
    if (!staged) throw SqlError("the new file `{}` was deleted before it was complete", file.pathBeforeAdded);
    file.size = staged->size;
    file.modified = isRemotePath(file.path) ? kUnknownTime : staged->modified;  // A store may rename by copying.
    stagingFolders.insert(parentOf(file.pathBeforeAdded));
  }
  for (const std::string& folder : stagingFolders) folders_.files().syncDirectory(folder);
}

bool FolderWrite::replaces(const std::string& path) const {
  for (std::string folder = path;; folder = parentOf(folder)) {
    if (replacedFolders_.contains(folder)) return true;
    if (folder == parentOf(folder)) return false;
  }
}

/// Of two statements, the one that commits later counts as having begun later. If its rows came from where the other
/// has written, it really has to.
void FolderWrite::resolveOverlap(const Intent& other) {
  std::set<std::string> changed(other.replacedFolders.begin(), other.replacedFolders.end());
  for (const FileInfo& file : other.added) changed.insert(parentOf(file.path));
  for (const std::string& folder : changed) {
    if (folders_.hasRead(folder))
      throw WriteConflict(ErrorClass::WriteConflict, "`{}` was changed by another statement meanwhile", folder);
  }
  if (other.replacedFolders.empty()) return;  // Added rows stay, as if they had been added after this write.
  for (const FileInfo& file : other.added) {
    const std::optional<FileInfo> present = replaces(file.path) ? folders_.files().info(file.path) : std::nullopt;
    if (!present || !isSameFile(*present, file)) continue;
    removedPaths_.erase(file.path);  // It may have the name of a file that this write found.
    remove(*present);
  }
}

void FolderWrite::chooseFreeNames() {
  std::set<std::string> chosen;
  for (FileInfo& file : intent_.added) {
    file.path = firstFreePath(file.path, [&](const std::string& path) {
      if (chosen.contains(path)) return true;
      // The name of a file that goes is free, unless the two could not be told apart.
      const std::optional<FileInfo> present = folders_.files().info(path);
      return present && (!removedPaths_.contains(path) || isSameFile(*present, file));
    });
    chosen.insert(file.path);
  }
}

void FolderWrite::takeTurn() {
  if (!turn_) turn_ = journal_.lockForCommit(waiter_);
}

void FolderWrite::validate() {
  journal_.refresh();
  for (const auto& [number, other] : journal_.later()) resolveOverlap(other);
  for (const FileInfo& source : movedSources_) {
    const std::optional<FileInfo> present = folders_.files().info(source.path);
    if (!present) throw WriteConflict(ErrorClass::WriteConflict, "`{}` has gone meanwhile", source.path);
    if (!isSameFile(*present, source)) throw SqlError("`{}` is still being written", source.path);
  }
  // An earlier write may have retired a file just like it, which would make this one look as if it had gone already.
  for (const FileInfo& file : intent_.removed) {
    if (!file.pathAfterReplaced.empty() && folders_.files().info(file.pathAfterReplaced) &&
        folders_.files().info(file.path))
      folders_.files().remove(file.pathAfterReplaced);
  }
  chooseFreeNames();
}

void FolderWrite::commit() {
  intent_.replacedFolders.assign(replacedFolders_.begin(), replacedFolders_.end());
  if (intent_.added.empty() && intent_.removed.empty() && intent_.emptiedFolders.empty()) return;
  asideFolders_.clear();
  journal_.commit(id_, intent_);
}

FolderWrite& FolderWrites::at(const std::string& location) {
  if (const auto known = writeAtLocation_.find(location); known != writeAtLocation_.end()) return *known->second;
  Journal& journal = folders_.enterToWrite(location, waiter_);
  locations_.insert(location);
  FolderWrite& write = writes_.try_emplace(journal.root(), journal, folders_, waiter_).first->second;
  writeAtLocation_[location] = &write;
  return write;
}

/// All statements take the locks in one order, however they spell the paths, so none waits for another in a circle.
std::vector<FolderWrite*> FolderWrites::inLockingOrder() {
  std::map<std::string, FolderWrite*> byRealRoot;
  for (auto& [root, write] : writes_) {
    if (!byRealRoot.emplace(realPathOf(root), &write).second)
      throw SqlError("the statement writes to `{}` under two names", root);
  }
  std::vector<FolderWrite*> ordered;
  for (const auto& [root, write] : byRealRoot) ordered.push_back(write);
  return ordered;
}

void FolderWrites::takeTurns(const std::set<std::string>& locations) {
  for (const std::string& location : locations) at(location);
  for (FolderWrite* write : inLockingOrder()) write->takeTurn();
  folders_.moveToPresent();
}

void FolderWrites::prepare() {
  if (writes_.empty()) return;
  for (auto& [root, write] : writes_) write.prepare();
  for (FolderWrite* write : inLockingOrder()) {
    write->takeTurn();
    write->validate();
  }
  waiter_.context().checkCancelled();  // For the last time.
}

void FolderWrites::commit() {
  for (auto& [root, write] : writes_) write.commit();
  writeAtLocation_.clear();
  writes_.clear();
}

}  // namespace osmia::engine
