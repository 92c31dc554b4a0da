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
  Journal& enterToWrite(const std::string& location, const StatementContext& context);

  /// A folder's entries, sorted by name and without Osmia's own. One that does not exist has none.
  const std::vector<FileInfo>& list(const std::string& folder);
  std::optional<FileInfo> info(const std::string& path);

  /// Notes that the statement's rows depend on what is in a folder.
  void noteRead(const std::string& location) { readLocations_.insert(location); }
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
  std::vector<FileInfo> listAfresh(const std::string& folder);
  void correct(const std::string& folder, std::vector<FileInfo>& entries);
  bool wasMissing(const std::string& path) const;

  FileSystem& files_;
  std::map<std::string, Entered> roots_;
  std::map<std::string, std::vector<FileInfo>> listings_;
  std::set<std::string> readLocations_;
};

}  // namespace osmia::engine
