#include "storage/folder/folder_snapshot.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"

namespace osmia::engine {
namespace {

/// A table and a job that names just one of its partitions must meet in one journal, so that lies above any
/// `key=value` folders that a path ends in.
std::string abovePartitionFolders(std::string folder) {
  while (folder != parentOf(folder) && lastNameOf(folder).find('=') != std::string_view::npos)
    folder = parentOf(folder);
  return folder;
}

}  // namespace

void FolderSnapshot::enter(const std::string& location) {
  std::string folder = location;
  const std::optional<FileInfo> found = files_.info(location);
  if (found && !found->isDirectory) folder = parentOf(location);
  if (!found) folder = folderAboveGlob(location);
  enterRoot(abovePartitionFolders(folder), false);
}

Journal& FolderSnapshot::enterToWrite(const std::string& location, const Waiter& waiter) {
  const std::optional<FileInfo> found = files_.info(location);
  if (found && !found->isDirectory) throw SqlError("cannot write to `{}`, which is a file and not a folder", location);
  if (!found && isGlob(location)) {
    throw SqlError("cannot write to `{}`, which is a pattern and not one folder", location)
        .withHint("Write through a table whose LOCATION is one of the folders.");
  }
  const std::string top = abovePartitionFolders(location);
  const bool mayUseTop = top == location || files_.mayChange(nearestExistingFolder(files_, top));
  Journal& journal = enterRoot(mayUseTop ? top : location, true).journal;
  journal.openForWriting(waiter);
  return journal;
}

FolderSnapshot::Entered& FolderSnapshot::enterRoot(const std::string& root, bool isForWriting) {
  const auto [entry, isNew] = roots_.try_emplace(root, files_, root, isForWriting);
  if (isNew) deriveCorrections(entry->second);
  return entry->second;
}

void FolderSnapshot::moveToPresent() {
  OSMIA_CHECK(listings_.empty());
  for (auto& [root, entered] : roots_) {
    entered.journal.moveToPresent();
    deriveCorrections(entered);
  }
}

bool FolderSnapshot::hasRead(const std::string& folder) const {
  return std::ranges::any_of(reads_, [&](const auto& read) {
    const auto& [location, covers] = read;
    return isUnder(location, folder) || (isAtOrUnder(folder, folderAboveGlob(location)) && (!covers || covers(folder)));
  });
}

void FolderSnapshot::refreshJournals() {
  for (auto& [root, entered] : roots_) {
    if (entered.journal.refresh()) deriveCorrections(entered);
  }
}

/// An unfinished write is made to look finished, and later ones to look as if they had not begun.
void FolderSnapshot::deriveCorrections(Entered& entered) const {
  std::map<std::string, Corrections>& corrections = entered.correctionsByFolder;
  corrections.clear();
  const auto hide = [&](const FileInfo& file) { corrections[parentOf(file.path)].hidden.push_back(file); };
  const auto show = [&](const FileInfo& file) { corrections[parentOf(file.path)].shown.push_back(file); };

  if (const std::optional<Intent>& unfinished = entered.journal.unfinished()) {
    std::ranges::for_each(unfinished->removed, hide);
    for (const FileInfo& file : unfinished->added) {
      // Another program may have deleted it since. The names are tried in the order in which the file has them.
      const auto exists = [&](const std::string& path) { return !path.empty() && files_.info(path); };
      if (!exists(file.pathBeforeAdded) && !exists(file.path) && !exists(retiredPathOf(file))) continue;
      show(file);
      const std::string staging = parentOf(file.pathBeforeAdded);
      for (std::string folder = parentOf(file.path); isUnder(folder, staging); folder = parentOf(folder))
        show({.path = folder, .isDirectory = true});
    }
  }
  for (const auto& [number, intent] : entered.journal.later()) {
    std::ranges::for_each(intent.added, hide);
    std::ranges::for_each(intent.removed, show);
  }
}

/// Hiding wins: a file that one later write added and the next removed was not there when the statement began.
void FolderSnapshot::correct(const std::string& folder, std::vector<FileInfo>& entries) {
  std::multimap<std::string_view, const FileInfo*> hidden;
  for (auto& [root, entered] : roots_) {
    const auto corrections = entered.correctionsByFolder.find(folder);
    if (corrections == entered.correctionsByFolder.end()) continue;
    // In front, so that they win over a successor of the same name.
    entries.insert(entries.begin(), corrections->second.shown.begin(), corrections->second.shown.end());
    for (const FileInfo& file : corrections->second.hidden) hidden.emplace(file.path, &file);
  }
  std::erase_if(entries, [&](const FileInfo& entry) {
    const auto [begin, end] = hidden.equal_range(entry.path);
    return std::any_of(begin, end, [&](const auto& each) { return isSameFile(*each.second, entry); });
  });
  std::ranges::stable_sort(entries, {}, &FileInfo::path);
  entries.erase(std::ranges::unique(entries, {}, &FileInfo::path).begin(), entries.end());
  for (FileInfo& entry : entries) {
    if (!entry.isDirectory && entry.pathAfterReplaced.empty()) entry.pathAfterReplaced = retiredPathOf(entry);
  }
}

bool FolderSnapshot::wasMissing(const std::string& path) const {
  return std::ranges::any_of(
      roots_, [&](const auto& root) { return root.second.journal.wasMissing() && isAtOrUnder(path, root.first); });
}

/// The journals have been read since the entries were.
void FolderSnapshot::adoptListing(const std::string& folder, std::vector<FileInfo> entries) {
  // A folder inside a table, or one that a glob matches, may be the root of writes of its own.
  const std::string journal = pathUnder(folder, Journal::kFolderName);
  if (!roots_.contains(folder) && std::ranges::binary_search(entries, journal, {}, &FileInfo::path)) {
    enterRoot(folder, false);
    entries = files_.list(folder);
    refreshJournals();
  }
  std::erase_if(entries, [](const FileInfo& entry) { return lastNameOf(entry.path).starts_with(kOwnPrefix); });
  correct(folder, entries);
  listings_.emplace(folder, std::move(entries));
}

const std::vector<FileInfo>& FolderSnapshot::list(const std::string& folder) {
  if (!listings_.contains(folder) && !wasMissing(folder)) {
    std::vector<FileInfo> entries = files_.list(folder);
    refreshJournals();
    adoptListing(folder, std::move(entries));
  }
  return listings_[folder];
}

void FolderSnapshot::listTogether(const std::vector<std::string>& folders, const StatementContext& context) {
  constexpr size_t kMostRequestsAtOnce = 16;
  std::vector<std::string> wanted;
  std::ranges::copy_if(folders, std::back_inserter(wanted), [&](const std::string& folder) {
    return isRemotePath(folder) && !listings_.contains(folder) && !wasMissing(folder);
  });
  if (wanted.empty()) return;
  std::vector<std::vector<FileInfo>> entries(wanted.size());
  context.requestTogether(wanted.size(), kMostRequestsAtOnce, [&](size_t i) { entries[i] = files_.list(wanted[i]); });
  refreshJournals();
  for (size_t i = 0; i < wanted.size(); ++i) adoptListing(wanted[i], std::move(entries[i]));
}

std::optional<FileInfo> FolderSnapshot::info(const std::string& path) {
  if (wasMissing(path)) return std::nullopt;
  const std::string folder = parentOf(path);
  std::vector<FileInfo> fresh;
  const auto listing = listings_.find(folder);
  if (listing == listings_.end() || folder == path) {
    if (std::optional<FileInfo> found = files_.info(path)) fresh.push_back(std::move(*found));
    if (fresh.empty() || !fresh[0].isDirectory) refreshJournals();  // A folder that is there is never hidden.
    correct(folder, fresh);
  }
  const std::vector<FileInfo>& entries = listing != listings_.end() && folder != path ? listing->second : fresh;
  const auto entry = std::ranges::lower_bound(entries, path, {}, &FileInfo::path);
  return entry != entries.end() && entry->path == path ? std::optional(*entry) : std::nullopt;
}

}  // namespace osmia::engine
