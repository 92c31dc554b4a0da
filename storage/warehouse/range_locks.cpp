#include "storage/warehouse/range_locks.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "core/base/check.h"
#include "core/base/error.h"
#include "core/io/errno_class.h"

namespace osmia::engine {
namespace {

class FolderLocks final : public RangeLocks {
 public:
  explicit FolderLocks(std::string folder)
      : folder_(std::move(folder)), descriptor_(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    if (descriptor_ < 0)
      throw SqlError(errorClassOfErrno(errno), "cannot open `{}`: {}", folder_, std::strerror(errno));
  }
  ~FolderLocks() override { ::close(descriptor_); }

  void lock(uint64_t begin, uint64_t end) override { request(F_OFD_SETLK, F_RDLCK, begin, end); }
  void unlock(uint64_t begin, uint64_t end) override { request(F_OFD_SETLK, F_UNLCK, begin, end); }
  bool isLockedByOthers(uint64_t begin, uint64_t end) const override {
    return request(F_OFD_GETLK, F_WRLCK, begin, end) != F_UNLCK;
  }

 private:
  /// Returns the type of the lock that a query has found.
  short request(int command, short type, uint64_t begin, uint64_t end) const {
    OSMIA_CHECK(begin < end && end <= kEnd);
    struct flock range{.l_type = type,
                       .l_whence = SEEK_SET,
                       .l_start = static_cast<off_t>(begin),
                       .l_len = static_cast<off_t>(end - begin)};
    if (::fcntl(descriptor_, command, &range) != 0)
      throw SqlError("cannot lock `{}`: {}", folder_, std::strerror(errno));
    return range.l_type;
  }

  std::string folder_;
  int descriptor_;
};

struct LockTable {
  struct Held {
    const void* holder;
    uint64_t begin;
    uint64_t end;
  };

  std::mutex mutex;  ///< Guards `held`.
  std::vector<Held> held;
};

class MemoryLocks final : public RangeLocks {
 public:
  explicit MemoryLocks(std::shared_ptr<LockTable> table) : table_(std::move(table)) {}
  ~MemoryLocks() override { unlock(0, kEnd); }

  void lock(uint64_t begin, uint64_t end) override {
    const std::lock_guard lock(table_->mutex);
    table_->held.push_back({this, begin, end});
  }

  void unlock(uint64_t begin, uint64_t end) override {
    const std::lock_guard lock(table_->mutex);
    std::vector<LockTable::Held> left;
    for (const LockTable::Held& range : table_->held) {
      if (range.holder != this) {
        left.push_back(range);
        continue;
      }
      if (range.begin < begin) left.push_back({this, range.begin, std::min(range.end, begin)});
      if (range.end > end) left.push_back({this, std::max(range.begin, end), range.end});
    }
    table_->held = std::move(left);
  }

  bool isLockedByOthers(uint64_t begin, uint64_t end) const override {
    const std::lock_guard lock(table_->mutex);
    return std::ranges::any_of(table_->held, [&](const LockTable::Held& range) {
      return range.holder != this && range.begin < end && begin < range.end;
    });
  }

 private:
  std::shared_ptr<LockTable> table_;
};

}  // namespace

std::unique_ptr<RangeLocks> RangeLocks::onFolder(const std::string& folder) {
  return std::make_unique<FolderLocks>(folder);
}

std::function<std::unique_ptr<RangeLocks>()> RangeLocks::inMemory() {
  return [table = std::make_shared<LockTable>()] { return std::make_unique<MemoryLocks>(table); };
}

}  // namespace osmia::engine
