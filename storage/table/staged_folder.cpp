#include "storage/table/staged_folder.h"

#include <fcntl.h>
#include <filesystem>

#include "storage/catalog/lasting_folders.h"
#include "storage/catalog/warehouse.h"

namespace osmia::engine {
namespace {

namespace fs = std::filesystem;

std::string under(const std::string& folder, const std::string& name) {
  return folder.empty() || name.empty() ? folder + name : folder + "/" + name;
}

/// After a swap, a staging folder holds the old files, which must stay until a power cut cannot undo the swap.
void discard(FileSystem& files, const fs::path& staging) {
  files.syncDirectory(staging.parent_path());
  files.remove(staging);
}

}  // namespace

StagedFolder::StagedFolder(FileSystem& files, const std::string& folder) : files_(files) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(folder, ignored);  // A link to the folder stays a link.
  folder_ = real.empty() ? folder : real.string();
  if (const auto existing = files.info(folder_); existing && !existing->isDirectory) {
    throw SqlError("cannot write to `{}`, which is a file and not a folder", folder);
  }
  const std::string parent = fs::path(folder_).parent_path();
  const std::string prefix =
      fs::path(parent) / fmt::format(".{}.osmia-staging-", fs::path(folder_).filename().string());
  createLastingFolders(files, parent);
  for (const FileInfo& sibling : files.list(parent)) {
    if (sibling.path.starts_with(prefix) && files.tryLock(sibling.path, LockMode::Exclusive))
      discard(files, sibling.path);
  }
  staging_ = prefix + randomFileName();
  files.createDirectories(staging_);
  lock_ = files.tryLock(staging_, LockMode::Exclusive);
}

StagedFolder::~StagedFolder() {
  try {
    if (files_.info(staging_)) discard(files_, staging_);
  } catch (const SqlError&) {
    // The next write to the folder removes it.
  }
}

void StagedFolder::createSubfolder(const std::string& subfolder) {
  files_.createDirectories(under(staging_, subfolder));
}

std::unique_ptr<File> StagedFolder::create(const std::string& subfolder, const std::string& name) {
  createSubfolder(subfolder);
  return files_.create(under(staging_, created_.emplace_back(under(subfolder, name))));
}

void StagedFolder::linkKeptFiles(const std::string& subfolder) {
  if (replaced_.contains(subfolder)) return;
  createSubfolder(subfolder);
  for (const FileInfo& entry : files_.list(under(folder_, subfolder))) {
    const std::string relative = under(subfolder, fs::path(entry.path).filename());
    if (entry.isDirectory && !fs::is_symlink(entry.path)) {
      linkKeptFiles(relative);
    } else if (!replaced_.contains(relative)) {
      files_.tryLink(entry.path, under(staging_, relative));
    }
  }
}

void StagedFolder::syncTree(const std::string& path) {
  for (const FileInfo& entry : files_.list(path)) {
    if (entry.isDirectory && !fs::is_symlink(entry.path)) syncTree(entry.path);
  }
  files_.syncDirectory(path);
}

void StagedFolder::publish() {
  const std::string parent = fs::path(folder_).parent_path();
  if (!files_.info(folder_)) {
    syncTree(staging_);
    files_.rename(staging_, folder_);
    return files_.syncDirectory(parent);
  }
  // One more file is a single rename. Anything else is a whole new tree, with hard links to the files that stay.
  if (replaced_.empty() && created_.size() == 1) {
    const std::string target = under(folder_, created_[0]);
    const std::string targetFolder = fs::path(target).parent_path();
    if (files_.info(targetFolder)) {
      files_.rename(under(staging_, created_[0]), target);
      return files_.syncDirectory(targetFolder);
    }
  }
  linkKeptFiles("");
  std::error_code ignored;
  fs::permissions(staging_, fs::status(folder_, ignored).permissions(), ignored);
  syncTree(staging_);
  ::renameat2(AT_FDCWD, staging_.c_str(), AT_FDCWD, folder_.c_str(), RENAME_EXCHANGE);
  files_.syncDirectory(parent);
}

}  // namespace osmia::engine
