#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "core/base/error.h"
#include "core/io/file_system.h"

namespace osmia::engine {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const std::string& path, int cause = errno) {
  throw SqlError("cannot {} `{}`: {}", action, path, std::strerror(cause));
}

class LocalFile final : public File, public FileLock {
 public:
  LocalFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {
    if (descriptor_ < 0) fail("open", path_);
  }
  LocalFile(const std::string& path, int flags, mode_t mode)
      : LocalFile(path, ::open(path.c_str(), flags | O_CLOEXEC, mode)) {}
  ~LocalFile() override { ::close(descriptor_); }

  const std::string& path() const override { return path_; }

  uint64_t size() const override {
    const off_t end = ::lseek(descriptor_, 0, SEEK_END);
    if (end < 0) fail("read", path_);
    return end;
  }

  void read(uint64_t offset, size_t size, char* out) const override {
    for (size_t done = 0; done < size;) {
      const ssize_t count = ::pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
      if (count == 0) throw SqlError("`{}` is cut short: it ends before byte {}", path_, offset + size);
      if (count < 0 && errno != EINTR) fail("read", path_);
      done += std::max<ssize_t>(count, 0);
    }
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) fail("write", path_);
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

  void sync() override {
    if (::fsync(descriptor_) != 0) fail("sync", path_);
  }

  bool tryLock(LockMode mode) {
    if (::flock(descriptor_, LOCK_NB | (mode == LockMode::Shared ? LOCK_SH : LOCK_EX)) == 0) return true;
    if (errno != EWOULDBLOCK) fail("lock", path_);
    return false;
  }

 private:
  std::string path_;
  int descriptor_;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path) override {
    return std::make_unique<LocalFile>(path, O_RDONLY, 0);
  }

  std::unique_ptr<File> create(const std::string& path) override {
    return std::make_unique<LocalFile>(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND, 0666);
  }

  std::unique_ptr<File> createScratch() override {
    const char* folder = std::getenv("TMPDIR");
    std::string path = fmt::format("{}/osmia-spill-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/tmp");
    const int descriptor = ::mkostemp(path.data(), O_APPEND | O_CLOEXEC);
    auto file = std::make_unique<LocalFile>(path, descriptor);
    ::unlink(path.c_str());
    return file;
  }

  std::optional<FileInfo> info(const std::string& path) override {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found) return std::nullopt;
    if (error) fail("look at", path, error.value());
    const uint64_t size = fs::is_regular_file(status) ? fs::file_size(path, error) : 0;
    if (error) return std::nullopt;
    return FileInfo{.path = path, .isDirectory = fs::is_directory(status), .size = size};
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> entries;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
      if (std::optional<FileInfo> found = info(entry->path())) entries.push_back(std::move(*found));
    }
    if (error) fail("list", directory, error.value());
    std::ranges::sort(entries, {}, &FileInfo::path);
    return entries;
  }

  void createDirectories(const std::string& path) override {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) fail("create the folder", path, error.value());
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail("move a file to", to);
  }

  void exchange(const std::string& first, const std::string& second) override {
    if (::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) != 0) fail("replace", second);
  }

  void link(const std::string& existing, const std::string& name) override {
    if (::link(existing.c_str(), name.c_str()) != 0) fail("link", existing);
  }

  void remove(const std::string& path) override {
    std::error_code error;
    fs::remove_all(path, error);
    if (error) fail("remove", path, error.value());
  }

  void syncDirectory(const std::string& path) override { LocalFile(path, O_RDONLY | O_DIRECTORY, 0).sync(); }

  std::unique_ptr<FileLock> tryLock(const std::string& path, LockMode mode) override {
    auto file = std::make_unique<LocalFile>(path, O_RDONLY, 0);
    if (!file->tryLock(mode)) return nullptr;
    return file;
  }
};

}  // namespace

FileSystem& FileSystem::local() {
  static LocalFileSystem instance;
  return instance;
}

}  // namespace osmia::engine
