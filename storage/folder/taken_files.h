#pragma once

#include <functional>

#include "core/io/file_system.h"

namespace osmia::engine {

/// Files that LOAD DATA is taking into a warehouse. Their removal and the warehouse's commit cannot be one step, so
/// they first move into a hidden, locked folder beside where they were. After a crash, the warehouse tells whether they
/// were loaded: a file is thus neither lost nor loaded twice.
class TakenFiles {
 public:
  /// Says whether a warehouse has committed the load of this name.
  using IsLoaded = std::function<bool(const std::string& loadName)>;

  /// Hides files that lie under `home`. Throws if one has changed since it was listed.
  TakenFiles(FileSystem& files, const std::string& home, const std::string& loadName,
             const std::vector<FileInfo>& taken);
  TakenFiles(const TakenFiles&) = delete;
  TakenFiles& operator=(const TakenFiles&) = delete;
  /// Puts the files back, unless they were deleted or left.
  ~TakenFiles();

  /// For a load that is committed.
  void deleteForGood();
  /// For one whose commit has failed, perhaps too late: settleLeftOvers() decides.
  void leave() { lock_ = nullptr; }

  /// Deletes or puts back the files that statements which have ended left hidden under `home`.
  static void settleLeftOvers(FileSystem& files, const std::string& home, const IsLoaded& isLoaded);
  static bool isHidingPlace(std::string_view name);

 private:
  FileSystem& files_;
  std::string folder_;
  std::unique_ptr<FileLock> lock_;
};

}  // namespace osmia::engine
