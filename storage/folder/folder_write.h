#pragma once

#include "storage/folder/folder_snapshot.h"

namespace osmia::engine {

/// One statement's changes to the folders of one journal, which take effect all at once or not at all. It touches only
/// the files that it is told to add or remove.
class FolderWrite {
 public:
  FolderWrite(Journal& journal, FolderSnapshot& folders, const Waiter& waiter);
  FolderWrite(const FolderWrite&) = delete;
  FolderWrite& operator=(const FolderWrite&) = delete;
  ~FolderWrite();

  /// A new file, in a folder that need not exist. If its name is taken, it gets another. The caller syncs it.
  std::unique_ptr<File> create(const std::string& path);
  /// The same, but it only says where to create the file, which any thread may then do before prepare().
  std::string stage(const std::string& path);
  void copy(const FileInfo& source, const std::string& path);
  /// A copy, which may be a hard link to the source.
  void link(const FileInfo& source, const std::string& path);
  /// Removes the source too. If somebody else has by the time of the commit, that is a conflict.
  void move(const FileInfo& source, const std::string& path);

  /// Says that the folder's rows are replaced, which ends any other statement's replacement of them, and takes back
  /// what this one has added there so far. The caller removes the files.
  void replace(const std::string& folder);
  /// A file or a symbolic link, as the snapshot has listed it.
  void remove(const FileInfo& entry);
  /// Removes a folder once nothing is left in it.
  void removeOnceEmpty(const std::string& folder) { intent_.emptiedFolders.push_back(folder); }
  /// Moves a file or folder out of the way, into a hidden folder beside `beside`, which is returned.
  std::string setAside(const FileInfo& entry, const std::string& beside);

  /// Syncs what is staged.
  void prepare();
  /// Waits until nobody else can commit, which lasts as long as this object.
  void takeTurn();
  /// With the turn. Throws a WriteConflict.
  void validate();
  void commit();

 private:
  std::string stageIn(const std::string& folder, const std::string& path);
  void takeBackAddedUnder(const std::string& folder);
  void moveAway(FileInfo entry, std::string to);
  void requireChangeable(const std::string& folder);
  bool replaces(const std::string& path) const;
  void resolveOverlap(const Intent& other);
  void chooseFreeNames();

  Journal& journal_;
  FolderSnapshot& folders_;
  const Waiter& waiter_;
  const StatementContext& context_;
  std::string id_;
  std::unique_ptr<FileLock> turn_;
  Intent intent_;
  std::set<std::string> replacedFolders_;
  std::set<std::string> receivingFolders_;
  std::set<std::string> removedPaths_;
  std::vector<FileInfo> movedSources_;
  std::set<std::string> changeableFolders_;
  std::map<std::string, std::string> asideFolders_;
};

/// One statement's changes to all folders.
class FolderWrites {
 public:
  FolderWrites(FolderSnapshot& folders, Waiter waiter) : folders_(folders), waiter_(std::move(waiter)) {}

  /// The write for a table's folder. Ask for it before the statement reads there.
  FolderWrite& at(const std::string& location);

  /// Those that it has been asked for.
  const std::set<std::string>& locations() const { return locations_; }
  /// Before the statement reads anything: keeps all others from committing there until it has, so it meets no conflict.
  void takeTurns(const std::set<std::string>& locations);

  bool isEmpty() const { return writes_.empty(); }
  /// Takes the turns, and throws a WriteConflict if there is one. From here on the statement is not cancelled.
  void prepare();
  /// After prepare(). Each journal's changes are atomic.
  void commit();

 private:
  std::vector<FolderWrite*> inLockingOrder();

  FolderSnapshot& folders_;
  Waiter waiter_;
  std::set<std::string> locations_;
  /// By the root of the journal.
  std::map<std::string, FolderWrite> writes_;
  std::map<std::string, FolderWrite*> writeAtLocation_;
};

}  // namespace osmia::engine
