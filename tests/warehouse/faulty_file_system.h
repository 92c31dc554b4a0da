#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>

#include "core/io/file_system.h"

namespace osmia::engine {

/// All that is under a folder, by relative path: a file's bytes, or nothing for a folder.
using DiskImage = std::map<std::string, std::optional<std::string>>;

/// Replaces what is under `root`.
void restore(const DiskImage& image, const std::string& root);

/// What is left, beyond all that was synced. A disk may write one folder's names before another's, but a rename
/// between two folders survives in both or in neither.
enum class Survivors : uint8_t { Nothing, NamesAtEvenDepth, NamesAtOddDepth, AllNames, Everything };

inline constexpr Survivors kEveryCrash[] = {Survivors::Nothing, Survivors::NamesAtEvenDepth, Survivors::NamesAtOddDepth,
                                            Survivors::AllNames, Survivors::Everything};

/// The machine's own files, but any change can be made to fail, and a sync only notes what a power cut would spare.
/// What is under `root` at the start counts as synced.
class FaultyFileSystem final : public FileSystem {
 public:
  explicit FaultyFileSystem(std::string root);

  /// Called before each create, write, sync, rename, link and remove. A write that fails leaves half of its bytes.
  std::function<bool()> shouldFail = [] { return false; };

  /// These are told of each file before it is created or opened.
  std::function<void(const std::string& path)> onCreate = [](const std::string&) {};
  std::function<void(const std::string& path)> onOpen = [](const std::string&) {};

  DiskImage afterCrash(Survivors survivors);

  std::unique_ptr<File> tryOpen(const std::string& path) override {
    onOpen(path);
    return local().tryOpen(path);
  }
  bool mayChange(const std::string& folder) override { return local().mayChange(folder); }
  std::unique_ptr<File> createScratch() override { return local().createScratch(); }
  std::optional<FileInfo> info(const std::string& path) override { return local().info(path); }
  std::vector<FileInfo> list(const std::string& directory) override { return local().list(directory); }
  std::unique_ptr<FileLock> tryLock(const std::string& path, LockMode mode) override {
    return local().tryLock(path, mode);
  }

  std::unique_ptr<File> create(const std::string& path) override;
  std::unique_ptr<File> createLike(const std::string& path, const std::string& model,
                                   const std::function<Permissions(Permissions)>& narrow) override;
  void createDirectories(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  bool tryLink(const std::string& existing, const std::string& name) override;
  bool removeIfEmpty(const std::string& folder) override;
  void remove(const std::string& path) override;
  void syncDirectory(const std::string& path) override;

 private:
  class FaultyFile;
  using Names = std::map<std::string, ino_t>;

  /// A file or folder, whatever names it has.
  struct Node {
    std::unique_ptr<File> handle;  ///< Keeps its number from being given to another.
    bool isDirectory = false;
    std::string syncedBytes;
    Names syncedNames;
    Names names;
    size_t depth = 0;
  };

  /// From one folder to another, neither of which has been synced since.
  struct Rename {
    ino_t node;
    ino_t fromFolder;
    std::string fromName;
    ino_t toFolder;
    std::string toName;

    /// Brings the names of the other folder in line with those of `written`.
    void complete(ino_t written, Names& other) const;
  };
  using NamesByFolder = std::map<ino_t, Names>;

  void step(const std::string& path);
  std::unique_ptr<File> adopt(std::unique_ptr<File> created);
  ino_t track(const std::string& path);
  /// Notes the names that are there now. A folder that is gone has none.
  void rescan();
  void scan(const std::string& folder);
  NamesByFolder survivingNames(Survivors survivors) const;
  void collect(ino_t folder, const std::string& prefix, const NamesByFolder& names, Survivors survivors,
               DiskImage& image) const;

  std::string root_;
  ino_t rootNode_ = 0;
  std::mutex mutex_;
  std::map<ino_t, Node> nodes_;
  std::vector<Rename> renames_;
};

}  // namespace osmia::engine
