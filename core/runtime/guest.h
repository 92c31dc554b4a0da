#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

/// Somebody other than the program's owner who sends it SQL, such as a client of the server, and the files that are
/// open to them.
///
/// The catalog does not record who declared a table, so paths are guarded in two steps:
/// 1. A path that a guest names must really lie in an allowed folder, and is replaced by that real path. So whatever a
///    guest has declared, and all that is found below it, starts with an allowed folder.
/// 2. A path that starts with an allowed folder is opened only if its links and `..` lead to an allowed place too.
///
/// Any other path can only come from the owner's declarations, and is not questioned. No SQL makes a symbolic link, so
/// a guest cannot change where a path leads between the check and its use.
class Guest {
 public:
  struct Rights {
    std::string name;
    bool isReadOnly = false;
    /// Both hold real paths. What is hidden stays closed even inside an allowed folder.
    std::vector<std::string> allowed;
    std::vector<std::string> hidden;
  };

  Guest(Rights rights, FileSystem& localFiles);
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;

  const std::string& name() const { return rights_.name; }
  bool isReadOnly() const { return rights_.isReadOnly; }

  /// Step 1, for a normal path. It throws also if something hidden lies below the path.
  std::string admit(const std::string& path) const;
  /// What follows the deepest allowed folder that the path starts with.
  std::string_view belowAllowedFolder(std::string_view path) const;
  /// For the folder that a new table gets by its name, in a database that may be the owner's and lie anywhere. Outside
  /// the allowed folders it must be new or empty, or the table would take over what is there.
  void admitNewTableFolder(const std::string& folder, FileSystem& stores) const;
  /// The local files, behind step 2.
  FileSystem& files() const { return *files_; }

 private:
  class GuardedFiles;

  bool startsWithAllowedFolder(std::string_view path) const;
  void refuseIfHidden(const std::string& path, const std::string& real) const;
  /// Step 2.
  void checkLeadsToAllowedPlace(const std::string& path) const;

  Rights rights_;
  std::unique_ptr<FileSystem> files_;
};

}  // namespace osmia::engine
