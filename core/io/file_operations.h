#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"

// What several steps of a FileSystem do together.

namespace osmia::engine {

/// 16 random hexadecimal digits, for the name of a new file.
std::string randomFileName();

/// The folder itself if it exists, else the closest one above it that does.
std::string nearestExistingFolder(FileSystem& files, std::string folder);

/// Creates a folder, and any above it, so that those it creates survive a power cut.
void createLastingFolders(FileSystem& files, const std::string& folder);

/// A local path made absolute and normal, by its text alone.
std::string absolutePathOf(const std::string& path);
/// With symbolic links followed, as far as the path exists.
std::string realPathOf(const std::string& path);

/// Gives a folder the permissions of another, where that can be done.
void copyPermissions(const std::string& model, const std::string& folder);

/// Writes and syncs a copy. The caller syncs its folder.
void copyFile(const FileInfo& source, const std::string& target, const StatementContext& context);

/// For a source that is about to go: a second name where that can be had, else a copy.
void linkOrCopyFile(const FileInfo& source, const std::string& target, const StatementContext& context);

/// The path itself unless `isTaken`, else Hive's choice: `a.txt` gives `a_copy_1.txt`, `a_copy_2.txt` and so on.
std::string firstFreePath(const std::string& path, const std::function<bool(const std::string&)>& isTaken);
std::string firstFreePath(FileSystem& files, const std::string& path);

/// Stands for FileInfo::modified where that does not last.
inline constexpr int64_t kUnknownTime = INT64_MIN;

/// Whether two looks at a path saw one file, unchanged.
inline bool isSameFile(const FileInfo& left, const FileInfo& right) {
  const bool isSameTime =
      left.modified == right.modified || left.modified == kUnknownTime || right.modified == kUnknownTime;
  return left.isDirectory == right.isDirectory && left.size == right.size && isSameTime;
}

}  // namespace osmia::engine
