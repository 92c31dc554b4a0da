#include "api/session/added_resources.h"

#include <unistd.h>

#include <filesystem>
#include <thread>

#include "core/base/ascii.h"
#include "core/base/hash.h"
#include "core/io/child_process.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

bool hasScheme(std::string_view uri) { return uri.find(":/") < uri.find('/'); }

/// As in Hadoop, `path#name` gives it another name.
std::pair<std::string, std::string> splitAtAlias(std::string_view uri) {
  while (uri.size() > 1 && uri.ends_with('/')) uri.remove_suffix(1);
  const std::string_view name = lastNameOf(uri);
  const size_t hash = name.rfind('#');
  if (hash == std::string_view::npos) return {std::string(uri), std::string(name)};
  return {std::string(uri.substr(0, uri.size() - name.size() + hash)), std::string(name.substr(hash + 1))};
}

/// With the system's own programs, as Hadoop does.
void unpack(const std::string& archive, const std::string& folder, const StatementContext& context) {
  std::filesystem::create_directory(folder);
  const std::string name = toLowerAscii(archive);
  const bool isZip = name.ends_with(".zip") || name.ends_with(".jar");
  const ChildProcess program({.arguments = isZip ? std::vector<std::string>{"unzip", "-qo", archive}
                                                 : std::vector<std::string>{"tar", "-xf", archive},
                              .workingFolder = folder,
                              .errors = STDERR_FILENO});
  while (!program.ending()) {
    context.checkCancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (!program.ending()->isSuccess()) {
    throw SqlError("the archive `{}` cannot be unpacked: {} {}", lastNameOf(archive), isZip ? "unzip" : "tar",
                   program.ending()->toString());
  }
}

void copyTree(const FileInfo& source, const std::string& target, const StatementContext& context) {
  if (!source.isDirectory) {
    copyFile(source, target, context);
    // It may be a script, which is run by its name.
    return std::filesystem::permissions(target, std::filesystem::perms::owner_all);
  }
  std::filesystem::create_directory(target);
  for (const FileInfo& entry : context.files().list(source.path))
    copyTree(entry, pathUnder(target, lastNameOf(entry.path)), context);
}

}  // namespace

FunctionResource AddedResources::anchored(FunctionResource resource) {
  if (!hasScheme(resource.uri) && !resource.uri.empty()) resource.uri = absolutePathOf(resource.uri);
  return resource;
}

void AddedResources::add(const FunctionResource& resource) {
  std::erase(added_, anchored(resource));
  added_.push_back(anchored(resource));
}

std::optional<FileInfo> AddedResources::find(const FunctionResource& resource, const StatementContext& context) {
  std::string path;
  try {
    path = resolveDeclaredPath(splitAtAlias(resource.uri).first, !hasScheme(resource.uri), context);
  } catch (const SqlError&) {
    return std::nullopt;
  }
  return context.files().info(path);
}

std::string AddedResources::pathInFolder(std::string_view name) {
  if (!folder_) std::filesystem::create_directory(folder_.emplace().path() + "/work");
  return pathUnder(folder_->path(), name);
}

void AddedResources::place(const FunctionResource& resource, const FileInfo& file, const std::string& target,
                           const StatementContext& context) {
  const auto placed = placed_.find(target);
  if (placed != placed_.end() && placed->second.path == file.path && isSameFile(placed->second, file)) return;
  placed_.erase(target);
  std::filesystem::remove_all(target);
  if (resource.kind == FunctionResource::Kind::Archive) {
    unpack(localPathOf(file, context), target, context);
  } else {
    copyTree(file, target, context);
  }
  placed_.emplace(target, file);
}

std::string AddedResources::localPathOf(const FileInfo& file, const StatementContext& context) {
  if (!isRemotePath(file.path)) return file.path;
  std::string copy = pathInFolder(fmt::format("{:x}-{}", hashBytes(file.path), lastNameOf(file.path)));
  place({FunctionResource::Kind::File, file.path}, file, copy, context);
  return copy;
}

std::string AddedResources::workingFolder(const std::vector<FunctionResource>& more, const StatementContext& context) {
  // The last of each name stands.
  std::map<std::string, FunctionResource> byName;
  for (const std::vector<FunctionResource>* resources : {&std::as_const(added_), &more}) {
    for (const FunctionResource& each : *resources) {
      if (each.kind != FunctionResource::Kind::Jar) byName.insert_or_assign(splitAtAlias(each.uri).second, each);
    }
  }

  std::string folder = pathInFolder("work");
  for (const auto& [name, resource] : byName) {
    if (name.empty() || name == "." || name == "..") throw SqlError("`{}` gives no name to a file", resource.uri);
    if (const std::optional<FileInfo> file = find(resource, context)) {
      place(resource, *file, pathUnder(folder, name), context);
    } else {
      context.warn(fmt::format("`{}` was added, but there is no such file", resource.uri));
    }
  }
  return folder;
}

}  // namespace osmia::engine
