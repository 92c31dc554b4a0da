#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

/// The names of all files and folders that Osmia keeps for itself among a user's start with this.
inline constexpr std::string_view kOwnPrefix = ".osmia";

/// All that one write changes in folders that others use too. Each change is one rename, so whoever finds an intent
/// can tell how far it has come, and carry out the rest.
struct Intent {
  /// Each is moved from its pathBeforeAdded to its path.
  std::vector<FileInfo> added;
  /// Each is moved from its path to its pathAfterReplaced, unless another file has taken its place.
  std::vector<FileInfo> removed;
  /// The folders whose rows it replaces, whether or not they had any.
  std::vector<std::string> replacedFolders;
  /// Folders that go too, unless something else is in them by then.
  std::vector<std::string> emptiedFolders;
};

/// The hidden name, in its own folder, under which a removed file waits until nobody can be reading it. It follows from
/// the file alone, so a reader knows where to look without having heard of the write. A remote file has
/// none, and is deleted at once, since nobody can tell who is reading there.
std::string retiredPathOf(const FileInfo& file);

/// Paths under `root` are stored relative to it, so the folder may be moved, or mounted elsewhere.
std::string encodeIntent(const Intent& intent, const std::string& root);
/// Throws an error that names the file if it is damaged.
Intent decodeIntent(const File& file, const std::string& root);

/// Makes the changes that have not been made yet, so that they survive a power cut.
void carryOut(const Intent& intent, FileSystem& files);

/// Deletes the files that a finished intent has retired.
void deleteRetiredFiles(const Intent& intent, FileSystem& files);

}  // namespace osmia::engine
