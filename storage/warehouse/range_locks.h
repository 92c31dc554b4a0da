#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace osmia::engine {

/// One holder's shared locks on numbers, which other holders can ask about. They are held until they are released, the
/// holder is destroyed, or its process ends.
class RangeLocks {
 public:
  /// All numbers lie below this.
  static constexpr uint64_t kEnd = INT64_MAX;

  /// Among all processes that name this folder. They are `fcntl` locks of an open file description, on bytes that the
  /// folder does not have, so they need no permission to write and change nothing on disk.
  static std::unique_ptr<RangeLocks> onFolder(const std::string& folder);
  /// Makes holders that see each other, within this process.
  static std::function<std::unique_ptr<RangeLocks>()> inMemory();

  virtual ~RangeLocks() = default;

  /// All three are about the numbers from `begin` up to, but without, `end`.
  virtual void lock(uint64_t begin, uint64_t end) = 0;
  virtual void unlock(uint64_t begin, uint64_t end) = 0;
  virtual bool isLockedByOthers(uint64_t begin, uint64_t end) const = 0;
};

}  // namespace osmia::engine
