#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

/// The data files that a local path means, sorted: the file itself, all files under a folder at any depth, or those
/// of everything that a glob (`*`, `?`, `[a-z]`, `{a,b}`) matches. Inside folders, names that start with `_` or `.`
/// are left out. Throws an error that names the path if it matches nothing at all; an empty folder gives no files.
std::vector<FileInfo> listDataFiles(FileSystem& files, const std::string& path);

}  // namespace osmia::engine
