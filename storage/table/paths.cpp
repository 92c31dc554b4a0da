#include "storage/table/paths.h"

#include <cstdlib>
#include <set>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

/// The warehouse that the folder is, or among whose segments it lies.
std::optional<std::string> warehouseHolding(const std::string& folder, FileSystem& files) {
  if (isWarehouse(files, folder)) return folder;
  for (std::string above = folder; above != parentOf(above); above = parentOf(above)) {
    if (lastNameOf(above) == "segments" && isWarehouse(files, parentOf(above))) return parentOf(above);
  }
  return std::nullopt;
}

}  // namespace

std::string resolvePath(std::string_view path, bool isLocal, const StatementContext& context) {
  if (path.empty() || path.find('\0') != std::string_view::npos)
    throw SqlError("a path is empty, or holds a NUL character");
  const std::optional<std::string> root = context.setting("osmia.hdfs.root");
  const size_t colon = path.find(":/");
  if (colon == std::string_view::npos || path.find('/') < colon) {
    return absolutePathOf(root && !isLocal && path.starts_with('/') ? *root + std::string(path) : std::string(path));
  }
  const std::string scheme = toLowerAscii(path.substr(0, colon));
  std::string_view rest = path.substr(colon + 1);
  if (rest.starts_with("//")) rest.remove_prefix(std::min(rest.find('/', 2), rest.size()));
  if (scheme == "file") return absolutePathOf(std::string(rest.empty() ? "/" : rest));
  if (scheme != "hdfs" && scheme != "viewfs")
    throw SqlError("paths that start with `{}:` are not supported; use a local path", scheme);
  if (!root) {
    throw SqlError("`{}` needs osmia.hdfs.root, the local folder that stands for hdfs://", path)
        .withHint("Set it with SET osmia.hdfs.root=/some/folder.");
  }
  return absolutePathOf(*root + std::string(rest));
}

bool isWarehouse(FileSystem& files, const std::string& folder) {
  return files.info(pathUnder(folder, "manifest")) && files.info(pathUnder(folder, "segments"));
}

void refuseToOverwriteVitalFolder(const std::string& folder, const std::string& warehouseFolder,
                                  const StatementContext& context) {
  const char* home = std::getenv("HOME");
  const std::pair<std::string, const char*> vital[] = {
      {"/", "the root folder"},
      {home != nullptr ? home : "", "the home folder"},
      {".", "the working folder"},
      {warehouseFolder, "the warehouse"},
      {context.setting("osmia.hdfs.root").value_or(""), "osmia.hdfs.root"}};
  const std::string target = realPathOf(folder);
  for (const auto& [path, role] : vital) {
    if (!path.empty() && isAtOrUnder(realPathOf(absolutePathOf(path)), target))
      throw SqlError("refusing to overwrite `{}`, which is or holds {}", folder, role);
  }
  if (const std::optional<std::string> warehouse = warehouseHolding(target, context.files()))
    throw SqlError("refusing to overwrite `{}`, which is part of the warehouse `{}`", folder, *warehouse);
}

void refuseToTakeFromWarehouse(const std::vector<FileInfo>& files, const StatementContext& context) {
  std::set<std::string> folders;
  for (const FileInfo& file : files) folders.insert(parentOf(file.path));
  for (const std::string& folder : folders) {
    if (const std::optional<std::string> warehouse = warehouseHolding(realPathOf(folder), context.files()))
      throw SqlError("refusing to take files from `{}`, which is part of the warehouse `{}`", folder, *warehouse);
  }
}

}  // namespace osmia::engine
