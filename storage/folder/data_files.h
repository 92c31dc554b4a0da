#pragma once

#include "storage/folder/folder_snapshot.h"

// Which files hold a table's rows.

namespace osmia::engine {

/// Whether a path has `*`, `?`, `[a-z]` or `{a,b}`. It is taken as a glob only if nothing has that very name.
bool isGlob(std::string_view path);
/// The path up to its first step with a pattern; all of it if it has none.
std::string folderAboveGlob(const std::string& path);

/// Turns `a{b,c}` into `ab` and `ac`.
std::vector<std::string> expandBraces(const std::string& glob);

bool matchesGlob(const std::string& glob, const std::string& name);

/// As in Spark: a name that starts with `.`, or with `_` unless it is a `key=value`, or that `hadoop fs -put` is
/// still writing.
bool isHiddenName(std::string_view name);

/// The file or folder at a path, or all that its glob matches, sorted. There may be none.
std::vector<FileInfo> matchPath(FolderSnapshot& folders, const std::string& path);

/// These files, and those in these folders that are not hidden, sorted. Throws at the folders of a transactional table.
std::vector<FileInfo> dataFilesAt(FolderSnapshot& folders, const std::vector<FileInfo>& entries, bool readsSubfolders);

/// The data files, at any depth, of all that a path matches, sorted. Throws an error that names the path if it matches
/// nothing at all; an empty folder gives no files.
std::vector<FileInfo> listDataFiles(FolderSnapshot& folders, const std::string& path);

}  // namespace osmia::engine
