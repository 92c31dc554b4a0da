#pragma once

#include "storage/folder/data_files.h"

namespace osmia::engine {

inline std::vector<FileInfo> dataFilesUnder(const std::string& path) {
  FolderSnapshot folders(FileSystem::local());
  return listDataFiles(folders, path);
}

}  // namespace osmia::engine
