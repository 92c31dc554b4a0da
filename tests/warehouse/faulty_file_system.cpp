#include "tests/warehouse/faulty_file_system.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/io/path_text.h"
#include "core/io/positioned_file.h"

namespace osmia::engine {

void restore(const DiskImage& image, const std::string& root) {
  FileSystem& files = FileSystem::local();
  for (const FileInfo& entry : files.list(root)) files.remove(entry.path);
  for (const auto& [name, bytes] : image) {
    const std::string path = std::filesystem::path(root) / name;
    if (!bytes) {
      files.createDirectories(path);
      continue;
    }
    files.create(path)->append(*bytes);
    // A crash does not change a file's time, by which a write knows the files that it replaces.
    std::filesystem::last_write_time(path, std::filesystem::file_time_type());
  }
}

class FaultyFileSystem::FaultyFile final : public PositionedFile {
 public:
  FaultyFile(FaultyFileSystem& owner, std::unique_ptr<File> file, Node& node)
      : owner_(owner), file_(std::move(file)), node_(node) {}

  const std::string& path() const override { return file_->path(); }
  uint64_t size() const override { return file_->size(); }
  void read(uint64_t offset, size_t size, char* out) const override { file_->read(offset, size, out); }

  void append(std::string_view bytes) override {
    const std::lock_guard lock(owner_.mutex_);
    file_->append(bytes.substr(0, bytes.size() / 2));
    owner_.step(path());
    file_->append(bytes.substr(bytes.size() / 2));
  }

  void writeAt(uint64_t offset, std::string_view bytes) override {
    const std::lock_guard lock(owner_.mutex_);
    auto& file = dynamic_cast<PositionedFile&>(*file_);
    const size_t half = bytes.size() / 2;
    file.writeAt(offset, bytes.substr(0, half));
    owner_.step(path());
    file.writeAt(offset + half, bytes.substr(half));
  }

  void sync() override {
    const std::lock_guard lock(owner_.mutex_);
    owner_.step(path());
    node_.syncedBytes = file_->readAll().view();
  }

 private:
  FaultyFileSystem& owner_;
  std::unique_ptr<File> file_;
  Node& node_;
};

FaultyFileSystem::FaultyFileSystem(std::string root) : root_(std::move(root)) {
  rootNode_ = track(root_);
  rescan();
  for (auto& [number, node] : nodes_) {
    node.syncedNames = node.names;
    if (!node.isDirectory) node.syncedBytes = node.handle->readAll().view();
  }
}

void FaultyFileSystem::step(const std::string& path) {
  if (shouldFail()) throw SqlError("the disk failed at `{}`", path);
}

ino_t FaultyFileSystem::track(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw SqlError("`{}` does not exist", path);
  if (!nodes_.contains(status.st_ino)) nodes_[status.st_ino] = {local().open(path), S_ISDIR(status.st_mode)};
  return status.st_ino;
}

void FaultyFileSystem::rescan() {
  for (auto& entry : nodes_) entry.second.names.clear();
  scan(root_);
}

void FaultyFileSystem::scan(const std::string& folder) {
  Node& node = nodes_[track(folder)];
  node.depth = std::count(folder.begin() + static_cast<ptrdiff_t>(root_.size()), folder.end(), '/');
  Names& names = node.names;
  for (const FileInfo& entry : local().list(folder)) {
    names[std::filesystem::path(entry.path).filename()] = track(entry.path);
    if (entry.isDirectory) scan(entry.path);
  }
}

DiskImage FaultyFileSystem::afterCrash(Survivors survivors) {
  const std::lock_guard lock(mutex_);
  rescan();
  DiskImage image;
  collect(rootNode_, "", survivingNames(survivors), survivors, image);
  return image;
}

void FaultyFileSystem::Rename::complete(ino_t written, Names& other) const {
  if (written == fromFolder) {
    other[toName] = node;
  } else if (other.contains(fromName) && other.at(fromName) == node) {
    other.erase(fromName);
  }
}

FaultyFileSystem::NamesByFolder FaultyFileSystem::survivingNames(Survivors survivors) const {
  const auto isWritten = [&](ino_t folder) {
    const bool isEven = nodes_.at(folder).depth % 2 == 0;
    return survivors >= Survivors::AllNames ||
           survivors == (isEven ? Survivors::NamesAtEvenDepth : Survivors::NamesAtOddDepth);
  };
  NamesByFolder names;
  for (const auto& [number, node] : nodes_) names[number] = isWritten(number) ? node.names : node.syncedNames;
  for (const Rename& rename : renames_) {
    if (isWritten(rename.fromFolder) && !isWritten(rename.toFolder))
      rename.complete(rename.fromFolder, names[rename.toFolder]);
    if (isWritten(rename.toFolder) && !isWritten(rename.fromFolder))
      rename.complete(rename.toFolder, names[rename.fromFolder]);
  }
  return names;
}

void FaultyFileSystem::collect(ino_t folder, const std::string& prefix, const NamesByFolder& names, Survivors survivors,
                               DiskImage& image) const {
  for (const auto& [name, number] : names.at(folder)) {
    const Node& node = nodes_.at(number);
    std::optional<std::string>& bytes = image[prefix + name];
    if (node.isDirectory) {
      collect(number, prefix + name + "/", names, survivors, image);
    } else {
      bytes = survivors == Survivors::Everything ? std::string(node.handle->readAll().view()) : node.syncedBytes;
    }
  }
}

std::unique_ptr<File> FaultyFileSystem::create(const std::string& path) {
  onCreate(path);
  const std::lock_guard lock(mutex_);
  step(path);
  return adopt(local().create(path));
}

std::unique_ptr<File> FaultyFileSystem::createLike(const std::string& path, const std::string& model,
                                                   const std::function<Permissions(Permissions)>& narrow) {
  onCreate(path);
  const std::lock_guard lock(mutex_);
  step(path);
  return adopt(local().createLike(path, model, narrow));
}

std::unique_ptr<File> FaultyFileSystem::adopt(std::unique_ptr<File> created) {
  Node& node = nodes_[track(created->path())];
  node.syncedBytes.clear();
  return std::make_unique<FaultyFile>(*this, std::move(created), node);
}

void FaultyFileSystem::createDirectories(const std::string& path) {
  const std::lock_guard lock(mutex_);
  step(path);
  local().createDirectories(path);
}

void FaultyFileSystem::rename(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  step(to);
  const Rename rename{track(from), track(parentOf(from)), std::string(lastNameOf(from)), track(parentOf(to)),
                      std::string(lastNameOf(to))};
  local().rename(from, to);
  if (rename.fromFolder != rename.toFolder) renames_.push_back(rename);
}

bool FaultyFileSystem::tryLink(const std::string& existing, const std::string& name) {
  const std::lock_guard lock(mutex_);
  step(name);
  return local().tryLink(existing, name);
}

bool FaultyFileSystem::removeIfEmpty(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  step(folder);
  return local().removeIfEmpty(folder);
}

void FaultyFileSystem::remove(const std::string& path) {
  const std::lock_guard lock(mutex_);
  step(path);
  local().remove(path);
}

void FaultyFileSystem::syncDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  step(path);
  const ino_t synced = track(path);
  std::erase_if(renames_, [&](const Rename& rename) {
    if (rename.fromFolder != synced && rename.toFolder != synced) return false;
    rename.complete(synced, nodes_[rename.fromFolder == synced ? rename.toFolder : rename.fromFolder].syncedNames);
    return true;
  });
  Node& folder = nodes_[synced];
  folder.syncedNames.clear();
  for (const FileInfo& entry : local().list(path))
    folder.syncedNames[std::filesystem::path(entry.path).filename()] = track(entry.path);
}

}  // namespace osmia::engine
