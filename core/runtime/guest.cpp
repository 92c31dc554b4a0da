#include "core/runtime/guest.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

/// Nothing if it cannot be told where the path leads: through a circle of links, or one whose target is yet to be made.
std::optional<std::string> certainPathOf(const std::string& path) {
  if (isRemotePath(path)) return (path + '/').find("/../") == std::string::npos ? std::optional(path) : std::nullopt;
  std::error_code error;
  std::filesystem::path existing = path;
  std::filesystem::path rest;
  while (std::filesystem::symlink_status(existing, error).type() == std::filesystem::file_type::not_found) {
    rest = existing.filename() / rest;
    existing = existing.parent_path();
  }
  const std::filesystem::path real = std::filesystem::canonical(existing, error);
  if (error || std::ranges::count(rest, "..") > 0) return std::nullopt;
  return absolutePathOf(real / rest);
}

/// It is the same whether or not the path exists.
SqlError notAllowed(const std::string& path) {
  return SqlError(ErrorClass::InsufficientPermissions, "`{}` leads outside the folders that this connection may use",
                  path)
      .withHint("The owner of the server opens a folder with --allow-path.");
}

}  // namespace

class Guest::GuardedFiles final : public FileSystem {
 public:
  GuardedFiles(const Guest& guest, FileSystem& files) : guest_(guest), files_(files) {}

  std::unique_ptr<File> tryOpen(const std::string& path) override { return files_.tryOpen(checked(path)); }
  std::unique_ptr<File> create(const std::string& path) override { return files_.create(checked(path)); }
  std::unique_ptr<File> createLike(const std::string& path, const std::string& model,
                                   const std::function<Permissions(Permissions)>& narrow) override {
    return files_.createLike(checked(path), model, narrow);
  }
  std::unique_ptr<File> createScratch() override { return files_.createScratch(); }
  std::optional<FileInfo> info(const std::string& path) override { return files_.info(checked(path)); }
  std::vector<FileInfo> list(const std::string& directory) override { return files_.list(checked(directory)); }
  void setPermissions(const std::string& path, Permissions permissions) override {
    files_.setPermissions(checked(path), permissions);
  }
  void createDirectories(const std::string& path) override { files_.createDirectories(checked(path)); }
  void rename(const std::string& from, const std::string& to) override { files_.rename(checked(from), checked(to)); }
  bool tryLink(const std::string& existing, const std::string& name) override {
    return files_.tryLink(checked(existing), checked(name));
  }
  void remove(const std::string& path) override { files_.remove(checked(path)); }
  bool removeIfEmpty(const std::string& folder) override { return files_.removeIfEmpty(checked(folder)); }
  bool mayChange(const std::string& folder) override { return files_.mayChange(checked(folder)); }
  void syncDirectory(const std::string& path) override { files_.syncDirectory(checked(path)); }
  std::unique_ptr<FileLock> tryLock(const std::string& path, LockMode mode) override {
    return files_.tryLock(checked(path), mode);
  }
  void checkReference(const std::string& folder, const std::string& path) override {
    if (guest_.startsWithAllowedFolder(folder)) guest_.admit(path);
  }

 private:
  const std::string& checked(const std::string& path) const {
    guest_.checkLeadsToAllowedPlace(path);
    return path;
  }

  const Guest& guest_;
  FileSystem& files_;
};

Guest::Guest(Rights rights, FileSystem& localFiles)
    : rights_(std::move(rights)), files_(std::make_unique<GuardedFiles>(*this, localFiles)) {}

bool Guest::startsWithAllowedFolder(std::string_view path) const {
  return std::ranges::any_of(rights_.allowed, [&](const std::string& folder) { return isAtOrUnder(path, folder); });
}

std::string_view Guest::belowAllowedFolder(std::string_view path) const {
  std::string_view rest = path;
  for (const std::string& folder : rights_.allowed) {
    if (isAtOrUnder(path, folder) && pathBelow(folder, path).size() < rest.size()) rest = pathBelow(folder, path);
  }
  return rest;
}

std::string Guest::admit(const std::string& path) const {
  const std::optional<std::string> real = certainPathOf(path);
  if (!real || !startsWithAllowedFolder(*real)) throw notAllowed(path);
  refuseIfHidden(path, *real);
  return *real;
}

void Guest::admitNewTableFolder(const std::string& folder, FileSystem& stores) const {
  const std::optional<std::string> real = certainPathOf(folder);
  if (real != pathUnder(realPathOf(parentOf(folder)), lastNameOf(folder)) || startsWithAllowedFolder(*real)) {
    admit(folder);
    return;
  }
  refuseIfHidden(folder, *real);
  if (const std::optional<FileInfo> there = stores.info(folder);
      there && (!there->isDirectory || !stores.list(folder).empty()))
    throw notAllowed(folder);
}

void Guest::refuseIfHidden(const std::string& path, const std::string& real) const {
  for (const std::string& hidden : rights_.hidden) {
    if (!isAtOrUnder(real, hidden) && !isAtOrUnder(hidden, real)) continue;
    throw SqlError(ErrorClass::InsufficientPermissions, "`{}` {} the server's own files", path,
                   isUnder(hidden, real) ? "holds" : "is among")
        .withHint("Name a file or folder beside the warehouse, the password and the keys, not one around them.");
  }
}

void Guest::checkLeadsToAllowedPlace(const std::string& path) const {
  // A path that is real already is one that step 1 has seen the start of, or the warehouse's own.
  if (startsWithAllowedFolder(path) && certainPathOf(path) != path) admit(path);
}

}  // namespace osmia::engine
