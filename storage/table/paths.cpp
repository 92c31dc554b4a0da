#include "storage/table/paths.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "core/runtime/guest.h"
#include "storage/catalog/catalog.h"
#include "storage/folder/data_files.h"
#include "storage/folder/intent.h"
#include "storage/folder/taken_files.h"
#include "storage/stores/hdfs/hdfs_cluster.h"
#include "storage/stores/store_kinds.h"
#include "storage/stores/store_settings.h"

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

/// Marks a table whose location is the root of a bucket under `osmia.hdfs.root`, where it looks like any folder.
constexpr const char* kBucketFolderOption = "osmia.bucket.folder";

/// `scheme://authority/a`, `scheme:/a`, or only `/a` or `a`. As in Hadoop, nothing in it is an escape.
struct PathParts {
  std::string scheme;
  std::string authority;
  std::string path;
  bool hasUserInfo = false;
};

bool hasBuckets(const PathParts& parts) {
  const StoreKind* kind = findStoreKind(parts.scheme);
  return kind != nullptr && kind->hasBuckets;
}

PathParts splitPath(std::string_view text) {
  const size_t colon = text.find(":/");
  if (colon == std::string_view::npos || text.find('/') < colon) return {"", "", std::string(text)};
  PathParts parts{toLowerAscii(text.substr(0, colon)), "", ""};
  std::string_view rest = text.substr(colon + 1);
  if (rest.starts_with("//")) {
    rest.remove_prefix(2);
    // In `s3n://KEY:SECRET@bucket`, the secret may hold slashes.
    const std::string_view first = rest.substr(0, rest.find('/'));
    const bool hasKeys = hasBuckets(parts) && first.find(':') != std::string_view::npos;
    const size_t atSign = (hasKeys ? rest : first).find('@');
    parts.hasUserInfo = atSign != std::string_view::npos;
    if (parts.hasUserInfo) rest.remove_prefix(atSign + 1);
    parts.authority = rest.substr(0, rest.find('/'));
    rest.remove_prefix(parts.authority.size());
  }
  parts.path = absolutePathOf(rest.empty() ? "/" : std::string(rest));
  return parts;
}

/// The name is not shown, since one that is malformed may hold keys.
void checkBucketName(const PathParts& parts) {
  const HostAndPort address = HostAndPort::of(parts.authority);
  if (hasBuckets(parts) && (!address.isValid() || address.host != parts.authority || address.host.starts_with('.') ||
                            address.host.starts_with('['))) {
    throw SqlError("a path that starts with `{0}:` must name its bucket, as in {0}://bucket/folder", parts.scheme);
  }
}

std::string pathInStore(const PathParts& parts, const StatementContext& context) {
  const StoreKind* kind = findStoreKind(parts.scheme);
  if (kind == nullptr) {
    throw SqlError("a path that starts with `{}:` needs osmia.hdfs.root, the local folder that stands for it",
                   parts.scheme)
        .withHint("Set it with SET osmia.hdfs.root=/some/folder, or name the place with hdfs:// or s3a://.");
  }
  if (parts.hasUserInfo) {
    throw SqlError("a path cannot hold a user's name or keys")
        .withHint("Give them in fs.s3a.access.key and fs.s3a.secret.key, or in HADOOP_USER_NAME.");
  }
  return fmt::format("{}://{}{}", kind->scheme, kind->describedAuthority(parts.scheme, parts.authority, context),
                     parts.path == "/" ? "" : parts.path);
}

/// Gives a path without a scheme those of `fs.defaultFS`.
PathParts onDefaultStore(PathParts bare, const StatementContext& context) {
  PathParts parts = splitPath(StoreSettings(context).text("fs.defaultFS", "fs.default.name"));
  if (parts.scheme.empty() && !parts.path.empty() && parts.path != "local")
    throw SqlError("fs.defaultFS must have a scheme, as in hdfs://host:8020");
  if (parts.scheme.empty() || parts.scheme == "file") return bare;
  parts.path = absolutePathOf(bare.path.starts_with('/') ? bare.path : "/user/" + hadoopUserName() + "/" + bare.path);
  return parts;
}

/// The folder that holds a cluster's managed tables.
std::optional<std::string> clusterWarehouse(const StatementContext& context) {
  try {
    const std::optional<std::string> folder = context.setting("hive.metastore.warehouse.dir");
    return resolveDeclaredPath(folder.value_or("/user/hive/warehouse"), false, context);
  } catch (const SqlError&) {
    return std::nullopt;  // It is in a store that no statement can reach.
  }
}

void refuseToOverwriteVitalRemoteFolder(const std::string& folder, const StatementContext& context) {
  if (folder.starts_with("hdfs:") &&
      isAtOrUnder(fmt::format("hdfs://{}/user/{}", authorityOf(folder), hadoopUserName()), folder)) {
    throw SqlError("refusing to overwrite `{}`, which is or holds the home folder", folder);
  }
  if (isAtOrUnder(clusterWarehouse(context).value_or(""), folder))
    throw SqlError("refusing to overwrite `{}`, which is or holds the cluster's warehouse", folder);
}

/// All that a glob matches lies under the folder above it, unless its braces spell a `..`. Osmia's own
/// records in a folder say which files to move, so they are closed too.
std::string admitPathOrGlob(const std::string& path, const Guest& guest) {
  const std::string folder = folderAboveGlob(path);
  std::string admitted = pathUnder(guest.admit(folder), pathBelow(folder, path));
  for (const std::string& glob : expandBraces(std::string(guest.belowAllowedFolder(admitted)))) {
    for (const std::string_view name : splitText(glob, '/')) {
      if (name == ".." || name.starts_with(kOwnPrefix) || TakenFiles::isHidingPlace(name))
        throw SqlError(ErrorClass::InsufficientPermissions, "this connection may not use `{}` in a path", name);
    }
  }
  return admitted;
}

}  // namespace

std::string resolvePath(std::string_view path, bool isLocal, const StatementContext& context) {
  const std::string resolved = resolveDeclaredPath(path, isLocal, context);
  return context.guest() != nullptr ? admitPathOrGlob(resolved, *context.guest()) : resolved;
}

std::string resolveDeclaredPath(std::string_view path, bool isLocal, const StatementContext& context) {
  if (path.empty() || path.find('\0') != std::string_view::npos)
    throw SqlError("a path is empty, or holds a NUL character");
  const std::optional<std::string> root = context.setting("osmia.hdfs.root");
  PathParts parts = splitPath(path);
  if (parts.scheme.empty() && !isLocal) {
    if (root && path.starts_with('/')) return absolutePathOf(*root + absolutePathOf(parts.path));
    if (const std::optional<std::string> home = context.setting("osmia.hdfs.home"); root && home)
      return absolutePathOf(*root + absolutePathOf(pathUnder("/" + *home, parts.path)));
    if (!root) parts = onDefaultStore(std::move(parts), context);
  }
  if (parts.scheme.empty() || parts.scheme == "file") return absolutePathOf(parts.path);

  if (findStoreKind(parts.scheme) == nullptr && parts.scheme != "viewfs" && parts.scheme != "dbfs") {
    throw SqlError(ErrorClass::UnsupportedFeature, "paths that start with `{}:` are not supported", parts.scheme)
        .withHint("Use a local path, hdfs:// or s3a://.");
  }
  checkBucketName(parts);
  if (root) return absolutePathOf(*root + (hasBuckets(parts) ? "/" + parts.authority : "") + parts.path);
  if (isLocal) {
    throw SqlError("this path must be local, so one that starts with `{}:` needs osmia.hdfs.root", parts.scheme);
  }
  return pathInStore(parts, context);
}

void placeTable(Table& table, std::string_view path, bool isLocal, const StatementContext& context) {
  table.location = resolvePath(path, isLocal, context);
  const PathParts parts = splitPath(path);
  if (hasBuckets(parts) && parts.path == "/" && !isRemotePath(table.location))
    table.format.options[kBucketFolderOption] = table.location;
}

bool isWarehouse(FileSystem& files, const std::string& folder) {
  return !isRemotePath(folder) && files.info(pathUnder(folder, "manifest")) &&
         files.info(pathUnder(folder, "segments"));
}

void refuseToOverwriteVitalFolder(const std::string& folder, const Table& table, const std::string& warehouseFolder,
                                  const StatementContext& context) {
  const auto bucket = table.format.options.find(kBucketFolderOption);
  if ((isRemotePath(folder) && folder == parentOf(folder)) ||
      (bucket != table.format.options.end() && bucket->second == folder)) {
    throw SqlError("refusing to overwrite `{}`, which is the root of a bucket or cluster", folder);
  }
  if (isRemotePath(folder)) return refuseToOverwriteVitalRemoteFolder(folder, context);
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
