#pragma once

#include <set>

#include "core/io/file_system.h"

namespace osmia::engine {

/// New files for a folder, which are written beside it and appear in it all at once. If they are never published,
/// the folder stays as it was.
class StagedFolder {
 public:
  /// Also removes what killed processes left staged for this folder.
  StagedFolder(FileSystem& files, const std::string& folder);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  /// Paths are relative to the folder, which is itself "". The caller syncs the file.
  std::unique_ptr<File> create(const std::string& subfolder, const std::string& name);
  void createSubfolder(const std::string& subfolder);
  /// Drops what the subfolder holds now.
  void replace(const std::string& subfolder) { replaced_.insert(subfolder); }

  void publish();

 private:
  void linkKeptFiles(const std::string& subfolder);
  void syncTree(const std::string& path);

  FileSystem& files_;
  std::string folder_;
  std::string staging_;
  std::unique_ptr<FileLock> lock_;
  std::set<std::string> replaced_;
  std::vector<std::string> created_;
};

}  // namespace osmia::engine
