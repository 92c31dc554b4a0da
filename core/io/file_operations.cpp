#include "core/io/file_operations.h"

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/io/path_text.h"

namespace osmia::engine {

std::string randomFileName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string nearestExistingFolder(FileSystem& files, std::string folder) {
  while (folder != parentOf(folder) && !files.info(folder)) folder = parentOf(folder);
  return folder;
}

void createLastingFolders(FileSystem& files, const std::string& folder) {
  const std::string existing = nearestExistingFolder(files, folder);
  if (existing == folder) return;
  files.createDirectories(folder);
  for (std::string created = folder; created != existing; created = parentOf(created))
    files.syncDirectory(parentOf(created));
}

std::string absolutePathOf(const std::string& path) {
  std::string text = std::filesystem::absolute(path).lexically_normal();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

std::string realPathOf(const std::string& path) {
  if (isRemotePath(path)) return path;
  std::error_code error;
  std::string real = std::filesystem::weakly_canonical(path, error);
  if (real.size() > 1 && real.ends_with('/')) real.pop_back();
  return error ? path : real;
}

void copyPermissions(const std::string& model, const std::string& folder) {
  if (isRemotePath(model)) return;
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(model, error);
  if (!error) std::filesystem::permissions(folder, status.permissions(), error);
}

void copyFile(const FileInfo& source, const std::string& target, const StatementContext& context) {
  constexpr uint64_t kBlockSize = 4 << 20;
  const std::unique_ptr<File> from = context.files().openListed(source);
  const std::unique_ptr<File> to = context.files().create(target);
  for (uint64_t offset = 0; offset < source.size; offset += kBlockSize) {
    context.checkCancelled();
    to->append(from->read(offset, std::min(kBlockSize, source.size - offset)).view());
  }
  to->sync();
}

void linkOrCopyFile(const FileInfo& source, const std::string& target, const StatementContext& context) {
  // The file behind a symbolic link stays with its owner, who may go on to change it.
  if (source.isLink || !context.files().tryLink(source.path, target)) return copyFile(source, target, context);
  context.files().open(target)->sync();  // Whoever delivered it may not have.
}

std::string firstFreePath(const std::string& path, const std::function<bool(const std::string&)>& isTaken) {
  const size_t ending = std::min(path.find('.', path.rfind('/') + 2), path.size());
  std::string candidate = path;
  for (size_t copy = 1; isTaken(candidate); ++copy)
    candidate = fmt::format("{}_copy_{}{}", path.substr(0, ending), copy, path.substr(ending));
  return candidate;
}

std::string firstFreePath(FileSystem& files, const std::string& path) {
  return firstFreePath(path, [&](const std::string& candidate) { return files.info(candidate).has_value(); });
}

}  // namespace osmia::engine
