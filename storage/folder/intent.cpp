#include "storage/folder/intent.h"

#include <set>

#include "core/base/hash.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

/// The last byte is the version of the layout, which docs/internals/commits.md has.
constexpr std::string_view kIntentMagic = "OSMIAIN1";

class IntentWriter {
 public:
  IntentWriter(std::string& bytes, const std::string& root) : out_(bytes), root_(root) {}

  template <typename T>
  void write(const std::vector<T>& list) {
    out_.writeVarint(list.size());
    for (const T& element : list) write(element);
  }

 private:
  void write(const std::string& path) {
    out_.writeString(path == root_ ? "." : isUnder(path, root_) ? pathBelow(root_, path) : path);
  }

  void write(const FileInfo& file) {
    write(file.path);
    write(file.pathBeforeAdded);
    write(file.pathAfterReplaced);
    out_.writeVarint(file.isDirectory ? 1 : 0);
    out_.writeVarint(file.size);
    out_.writeVarint(file.modified);
  }

  ByteWriter out_;
  const std::string& root_;
};

class IntentReader {
 public:
  IntentReader(std::string_view bytes, const std::string& root) : in_(bytes), root_(root) {}

  template <typename T>
  void read(std::vector<T>& list) {
    for (uint64_t count = in_.readVarint(); count > 0; --count) read(list.emplace_back());
  }

 private:
  void read(std::string& path) {
    const std::string_view stored = in_.readString();
    if (stored.empty() || stored.starts_with('/') || isRemotePath(stored)) {
      path = stored;
    } else {
      path = stored == "." ? root_ : pathUnder(root_, stored);
    }
  }

  void read(FileInfo& file) {
    read(file.path);
    read(file.pathBeforeAdded);
    read(file.pathAfterReplaced);
    file.isDirectory = in_.readVarint() != 0;
    file.size = in_.readVarint();
    file.modified = static_cast<int64_t>(in_.readVarint());
  }

  ByteReader in_;
  const std::string& root_;
};

void syncFolders(const std::set<std::string>& folders, FileSystem& files) {
  for (const std::string& folder : folders) {
    if (!isRemotePath(folder) && files.info(folder)) files.syncDirectory(folder);
  }
}

/// They must survive a power cut before any file is moved into them.
void createFoldersOfAddedFiles(const Intent& intent, FileSystem& files) {
  std::set<std::string> parents;
  for (const FileInfo& file : intent.added) {
    const std::string staging = parentOf(file.pathBeforeAdded);
    if (parentOf(file.path) == staging) continue;
    files.createDirectories(parentOf(file.path));
    for (std::string folder = parentOf(file.path); isUnder(folder, staging); folder = parentOf(folder))
      parents.insert(parentOf(folder));
  }
  syncFolders(parents, files);
}

}  // namespace

std::string retiredPathOf(const FileInfo& file) {
  if (isRemotePath(file.path)) return "";
  const uint64_t identity = combineHashes(combineHashes(hashBytes(lastNameOf(file.path)), file.size), file.modified);
  return pathUnder(parentOf(file.path), fmt::format("{}-old-{:016x}", kOwnPrefix, identity));
}

std::string encodeIntent(const Intent& intent, const std::string& root) {
  std::string bytes(kIntentMagic);
  IntentWriter out(bytes, root);
  out.write(intent.added);
  out.write(intent.removed);
  out.write(intent.replacedFolders);
  out.write(intent.emptiedFolders);
  ByteWriter(bytes).write(hashBytes(bytes));
  return bytes;
}

Intent decodeIntent(const File& file, const std::string& root) {
  const Buffer contents = file.readAll();
  const std::string_view bytes = contents.view().substr(0, contents.size() - sizeof(uint64_t));
  if (contents.size() < kIntentMagic.size() + sizeof(uint64_t) || !bytes.starts_with(kIntentMagic) ||
      loadUnaligned<uint64_t>(bytes.end()) != hashBytes(bytes)) {
    throw SqlError("`{}` is damaged, or was written by a newer release", file.path());
  }
  Intent intent;
  IntentReader in(bytes.substr(kIntentMagic.size()), root);
  in.read(intent.added);
  in.read(intent.removed);
  in.read(intent.replacedFolders);
  in.read(intent.emptiedFolders);
  return intent;
}

/// Old files go before new ones come, since a new one may take the name of an old one.
void carryOut(const Intent& intent, FileSystem& files) {
  std::set<std::string> changed;
  for (const FileInfo& file : intent.removed) {
    changed.insert(parentOf(file.path));
    if (!file.pathAfterReplaced.empty()) changed.insert(parentOf(file.pathAfterReplaced));
    const std::optional<FileInfo> present = files.info(file.path);
    if (!present || !isSameFile(*present, file)) continue;
    if (file.pathAfterReplaced.empty()) {
      files.remove(file.path);
    } else if (isRemotePath(file.path) || !files.info(file.pathAfterReplaced)) {  // Else this is a newcomer like it.
      files.rename(file.path, file.pathAfterReplaced);
    }
  }
  createFoldersOfAddedFiles(intent, files);
  for (const FileInfo& file : intent.added) {
    changed.insert({parentOf(file.pathBeforeAdded), parentOf(file.path)});
    if (!files.info(file.pathBeforeAdded)) continue;
    // A store that renames by copying may have been stopped between the copy and the deletion.
    const std::optional<FileInfo> present = files.info(file.path);
    if (present && isRemotePath(file.path) && isSameFile(*present, file)) {
      files.remove(file.pathBeforeAdded);
    } else {
      files.rename(file.pathBeforeAdded, present ? firstFreePath(files, file.path) : file.path);
    }
  }
  syncFolders(changed, files);
}

void deleteRetiredFiles(const Intent& intent, FileSystem& files) {
  std::set<std::string> changed;
  for (const FileInfo& file : intent.removed) {
    if (file.pathAfterReplaced.empty() || file.pathAfterReplaced != retiredPathOf(file))
      continue;  // Gone, or set aside.
    files.remove(file.pathAfterReplaced);
    changed.insert(parentOf(file.path));
  }
  syncFolders(changed, files);
}

}  // namespace osmia::engine
