#include "storage/table/paths.h"

#include <cstdlib>
#include <filesystem>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

namespace fs = std::filesystem;

std::string normalized(const fs::path& path) {
  std::string text = fs::absolute(path).lexically_normal();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

/// With symbolic links followed, and a slash at the end.
std::string realFolder(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return (fs::path(normalized(error ? fs::path(path) : real)) / "").string();
}

}  // namespace

std::string resolvePath(std::string_view path, bool isLocal, const StatementContext& context) {
  if (path.empty() || path.find('\0') != std::string_view::npos)
    throw SqlError("a path is empty, or holds a NUL character");
  const std::optional<std::string> root = context.setting("osmia.hdfs.root");
  const size_t colon = path.find(":/");
  if (colon == std::string_view::npos || path.find('/') < colon) {
    return normalized(root && !isLocal && path.starts_with('/') ? *root + std::string(path) : std::string(path));
  }
  const std::string scheme = toLowerAscii(path.substr(0, colon));
  std::string_view rest = path.substr(colon + 1);
  if (rest.starts_with("//")) rest.remove_prefix(std::min(rest.find('/', 2), rest.size()));
  if (scheme == "file") return normalized(rest.empty() ? "/" : rest);
  if (scheme != "hdfs" && scheme != "viewfs")
    throw SqlError("paths that start with `{}:` are not supported; use a local path", scheme);
  if (!root) {
    throw SqlError("`{}` needs osmia.hdfs.root, the local folder that stands for hdfs://", path)
        .withHint("Set it with SET osmia.hdfs.root=/some/folder.");
  }
  return normalized(*root + std::string(rest));
}

void refuseToOverwriteVitalFolder(const std::string& folder, const std::string& warehouseFolder) {
  const char* home = std::getenv("HOME");
  const std::pair<std::string, const char*> vital[] = {{"/", "the root folder"},
                                                       {home != nullptr ? home : "", "the home folder"},
                                                       {".", "the working folder"},
                                                       {warehouseFolder, "the warehouse"}};
  const std::string target = realFolder(folder);
  for (const auto& [path, role] : vital) {
    if (!path.empty() && realFolder(path).starts_with(target))
      throw SqlError("refusing to overwrite `{}`, which is or holds {}", folder, role);
  }
  if (!warehouseFolder.empty() && target.starts_with(realFolder(warehouseFolder + "/segments"))) {
    throw SqlError("refusing to overwrite `{}`, which is part of the warehouse", folder);
  }
}

}  // namespace osmia::engine
