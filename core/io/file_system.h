#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.h"

// All file I/O passes through these interfaces, so that tests can make any step fail. Every failure is a SqlError
// that names the file.

namespace osmia::engine {

/// An open file. Any number of threads may read it at once; one at a time appends.
class File {
 public:
  virtual ~File() = default;

  virtual const std::string& path() const = 0;
  virtual uint64_t size() const = 0;
  /// Fills all of `out`, or throws because the file ends too early.
  virtual void read(uint64_t offset, size_t size, char* out) const = 0;
  virtual void append(std::string_view bytes) = 0;
  /// Makes what was appended survive a power cut.
  virtual void sync() = 0;

  Buffer read(uint64_t offset, size_t size) const {
    Buffer bytes(size);
    read(offset, size, bytes.data());
    return bytes;
  }
  Buffer readAll() const { return read(0, size()); }
};

struct FileInfo {
  std::string path;
  bool isDirectory = false;
  uint64_t size = 0;
  int64_t modified = 0;  ///< Of a file, in nanoseconds since 1970.
  bool isLink = false;   ///< The other fields are about what it points to.

  // A data file is renamed by the write that adds it, and again by the one that replaces it. A listing of a table says
  // where, so that it stays valid meanwhile.
  std::string pathBeforeAdded = {};
  std::string pathAfterReplaced = {};
};

/// Who may use a file, as the bits of chmod.
using Permissions = uint16_t;

/// What a listing shows people.
struct FileDetails {
  FileInfo info;  ///< A folder has a time too, where its store keeps one.
  Permissions permissions = info.isDirectory ? 0777 : 0666;
  /// Empty where a store has no users.
  std::string owner = {};
  std::string group = {};
  uint32_t replication = 1;
};

/// Held until it is destroyed, or the process ends. Locks exclude each other within a process too.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

enum class LockMode : uint8_t { Shared, Exclusive };

class FileSystem {
 public:
  /// The machine's own files.
  static FileSystem& local();

  virtual ~FileSystem() = default;

  /// Null if there is no such file.
  virtual std::unique_ptr<File> tryOpen(const std::string& path) = 0;
  std::unique_ptr<File> open(const std::string& path);
  /// Opens a file under whichever of its names it has by now.
  virtual std::unique_ptr<File> openListed(const FileInfo& file);

  /// Creates an empty file, in place of any that was there.
  virtual std::unique_ptr<File> create(const std::string& path) = 0;
  /// Creates a file that is to take the place of `model`, and has its permissions and, as far as this user may give
  /// them, its owner and group. Without a model it is like any new file. `narrow` has the last word on the permissions.
  virtual std::unique_ptr<File> createLike(const std::string& path, const std::string& model,
                                           const std::function<Permissions(Permissions)>& narrow) = 0;
  /// A file in the temporary folder that has no name, and is gone once it is closed.
  virtual std::unique_ptr<File> createScratch() = 0;

  /// Nothing if the path does not exist. Follows symbolic links.
  virtual std::optional<FileInfo> info(const std::string& path) = 0;
  /// A folder's entries, sorted by name. One that does not exist has none.
  virtual std::vector<FileInfo> list(const std::string& directory) = 0;

  /// As info() and list().
  virtual std::optional<FileDetails> details(const std::string& path);
  virtual std::vector<FileDetails> listDetails(const std::string& directory);
  /// Does nothing where a store has no permissions.
  virtual void setPermissions(const std::string& /*path*/, Permissions /*permissions*/) {}

  virtual void createDirectories(const std::string& path) = 0;
  /// Makes a folder exist while it is empty, in a store whose folders are otherwise only the prefixes of its files.
  virtual void keepFolder(const std::string& /*path*/) {}
  /// Atomically, in place of any file at `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Gives a file a second name. False if that cannot be done here, as between two disks.
  virtual bool tryLink(const std::string& existing, const std::string& name) = 0;
  /// Removes a file, or a folder and all that is in it. A missing path is no error.
  virtual void remove(const std::string& path) = 0;
  /// Removes a folder unless something is in it, and says whether it did.
  virtual bool removeIfEmpty(const std::string& folder) = 0;
  /// Whether this user may add and remove the entries of a folder.
  virtual bool mayChange(const std::string& folder) = 0;
  /// Makes the folder's list of names survive a power cut.
  virtual void syncDirectory(const std::string& path) = 0;

  /// Throws if a path that was read from a file in `folder` must not be followed.
  virtual void checkReference(const std::string& /*folder*/, const std::string& /*path*/) {}

  /// Locks an existing file or folder. Returns null, without waiting, if someone else's lock is in the way.
  virtual std::unique_ptr<FileLock> tryLock(const std::string& path, LockMode mode) = 0;
};

}  // namespace osmia::engine
