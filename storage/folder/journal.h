#pragma once

#include <map>
#include <set>

#include "core/runtime/contention.h"
#include "storage/folder/intent.h"

namespace osmia::engine {

/// The recent writes to one folder and all that is under it, as one statement sees them. They are recorded in the
/// hidden subfolder `.osmia`, which exists only while somebody is at work there, or after a crash:
///
///     ID.draft     the folders in which a write has staged files, named `.osmia-new-ID-...`
///     ID.next      its intent, while that is written
///     N.intent     a committed write; N rises from one to the next
///     N.done       says that all of its changes have been made
///
/// 1. A write changes nothing visible before its intent is synced and renamed to `N.intent`, which is its commit.
/// 2. A writer commits and carries out its intent under an exclusive lock on `.osmia`, after it has carried out any
///    that is not done. So only the last intent can be unfinished.
/// 3. Each statement holds a shared lock on the root, the pin, from before it first looks at the journal to its end.
/// 4. Records, staged files and retired files are deleted only by someone who has had the root to itself since they
///    were made, which proves that nobody is left who needs them.
///
/// By 1 and 4, a statement that lists a folder and then reads the journal finds the intent of every change that it has
/// seen. It can thus correct the listing to the moment at which it took its pin.
///
/// A remote store has no pins, so there time stands in for 3 and 4: writers delete records that are old.
class Journal {
 public:
  static constexpr std::string_view kFolderName = kOwnPrefix;

  /// Takes the pin, if the root exists, and notes which writes have been committed. For a writer it creates the root.
  Journal(FileSystem& files, std::string root, bool isForWriting);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  /// The last statement to leave clears the journal away.
  ~Journal();

  const std::string& root() const { return root_; }
  /// Whether the root was missing when the statement began, so that all that is in it now came later.
  bool wasMissing() const { return wasMissing_; }

  /// Looks for new intents. Returns whether there were any.
  bool refresh();
  /// A write that was committed before the statement began, but not finished by then.
  const std::optional<Intent>& unfinished() const { return unfinished_; }
  /// The writes that were committed since, by their numbers.
  const std::map<uint64_t, Intent>& later() const { return later_; }

  /// Lets the statement begin now instead.
  void moveToPresent();

  // For writers.

  /// Creates the root and the journal, and finishes any write that was cut short.
  void openForWriting(const Waiter& waiter);
  /// A hidden path in `folder` for a new file of the write `id`. If that is never committed, the file is cleared away.
  std::string stagingPath(const std::string& id, const std::string& folder);
  /// Deletes the files that a write has staged.
  void abandon(const std::string& id);

  /// Waits for other commits, and finishes any that was cut short. Hold it until commit() returns.
  std::unique_ptr<FileLock> lockForCommit(const Waiter& waiter);
  /// The staged files are synced, and so are their folders.
  void commit(const std::string& id, const Intent& intent);

 private:
  struct Draft {
    std::unique_ptr<File> file;
    std::set<std::string> folders;
    size_t fileCount = 0;
  };

  /// The numbers of the intents, and whether each is done.
  std::map<uint64_t, bool> listIntents() const;
  /// Nothing if it has just been cleared away.
  std::optional<Intent> read(uint64_t number) const;
  std::string recordPath(uint64_t number, std::string_view ending) const;
  void createRoot();
  void finish(uint64_t number, const Intent& intent);
  void finishUnfinished();
  void deleteStagedFiles(const std::string& draftPath);
  void clear();
  void clearOldRecords();

  FileSystem& files_;
  std::string root_;
  std::string folder_;
  std::unique_ptr<FileLock> pin_;
  bool wasMissing_ = false;
  bool hasCommitted_ = false;
  /// Folders that this statement has created, and that go again if it commits nothing.
  std::vector<std::string> createdFolders_;
  uint64_t lastBefore_ = 0;
  std::optional<Intent> unfinished_;
  std::map<uint64_t, Intent> later_;
  std::map<std::string, Draft> drafts_;
};

}  // namespace osmia::engine
