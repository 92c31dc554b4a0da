#pragma once

#include "storage/folder/journal.h"

namespace osmia::engine {

/// Folders that others use too, as one statement sees them. Of each write by Osmia it sees all or nothing, and a folder
/// that it has listed once never changes for it. For the statement's own thread.
class FolderSnapshot {
 public:
  explicit FolderSnapshot(FileSystem& files) : files_(files) {}

  FileSystem& files() const { return files_; }

  /// Fixes the moment at which the statement sees a table's folder, file or glob. Call it before any listing.
  void enter(const std::string& location);
  /// The same for a folder that the statement will write to. Returns the journal for that write.
  Journal& enterToWrite(const std::string& location, const Waiter& waiter);
  /// Before anything is listed: lets the statement see the folders that it has entered as they are now.
  void moveToPresent();

  /// A folder's entries, sorted by name and without Osmia's own. One that does not exist has none.
  const std::vector<FileInfo>& list(const std::string& folder);
  /// Has the listings of remote folders ready, with many requests at once.
  void listTogether(const std::vector<std::string>& folders, const StatementContext& context);
  std::optional<FileInfo> info(const std::string& path);

  /// Tells whether a folder at or under a location is one of some. If it is empty, all are.
  using Covers = std::function<bool(const std::string& folder)>;
  /// Notes that the statement's rows depend on what is in those folders.
  void noteRead(const std::string& location, Covers covers) { reads_.emplace(location, std::move(covers)); }
  bool hasRead(const std::string& folder) const;

 private:
  /// What the intents of one journal mean for one folder: entries that a listing may have but must not, and the
  /// reverse.
  struct Corrections {
    std::vector<FileInfo> hidden;
    std::vector<FileInfo> shown;
  };
  struct Entered {
    Entered(FileSystem& files, const std::string& root, bool isForWriting) : journal(files, root, isForWriting) {}

    Journal journal;
    std::map<std::string, Corrections> correctionsByFolder;
  };

  Entered& enterRoot(const std::string& root, bool isForWriting);
  void deriveCorrections(Entered& entered) const;
  void refreshJournals();
  void adoptListing(const std::string& folder, std::vector<FileInfo> entries);
  void correct(const std::string& folder, std::vector<FileInfo>& entries);
  bool wasMissing(const std::string& path) const;

  FileSystem& files_;
  std::map<std::string, Entered> roots_;
  std::map<std::string, std::vector<FileInfo>> listings_;
  std::multimap<std::string, Covers> reads_;
};

}  // namespace osmia::engine
