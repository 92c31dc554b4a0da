#pragma once

#include <filesystem>

#include "core/io/file_system.h"

namespace osmia::engine {

/// Creates the folder at an absolute path, and any above it, so that those it creates survive a power cut.
inline void createLastingFolders(FileSystem& files, const std::filesystem::path& folder) {
  std::filesystem::path existing = folder;
  while (!files.info(existing)) existing = existing.parent_path();
  files.createDirectories(folder);
  for (auto created = folder; created != existing; created = created.parent_path())
    files.syncDirectory(created.parent_path());
}

}  // namespace osmia::engine
