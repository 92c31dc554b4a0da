#include "storage/native/block_cache.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <mutex>
#include <unordered_map>

#include "core/base/check.h"
#include "core/base/hash.h"

namespace osmia::engine {
namespace {

/// Roughly what the cache's own records, and the small objects inside a block, take.
constexpr size_t kOverheadPerBlock = 512;
constexpr size_t kCacheLineSize = 64;

/// When a block was last used. It is read from a clock, since a counter would be one more line for all cores to fight
/// over.
using UseTime = std::chrono::steady_clock::time_point;

struct BlockKey {
  BlockKey(std::string_view path, uint64_t number)
      : path(path), number(number), hash(combineHashes(hashBytes(path), number)) {}

  bool operator==(const BlockKey&) const = default;

  std::string_view path;
  uint64_t number;
  /// Computed once, before any lock is taken. It picks the shard, and the bucket there.
  uint64_t hash;
};

struct BlockKeyHash {
  size_t operator()(const BlockKey& key) const { return key.hash; }
};

/// A part of the cache with a lock of its own: a hash table over a list in least recently used (LRU) order. It has no
/// capacity, and drops a block only when it is told to. Thread-safe.
///
/// 1. `index_` has exactly one key for each element of `entries_`, and the key's path points into that element.
/// 2. `entries_` is ordered by `lastUse`, the most recent first.
/// 3. Whenever the lock is free, `oldestUse_` is the `lastUse` of the last entry, or kNever if there is none.
/// 4. The shard's entries are counted in `totalBytes` from before they can be evicted until they are.
class alignas(kCacheLineSize) CacheShard {
 public:
  static constexpr UseTime kNever = UseTime::max();

  std::shared_ptr<const CachedBlock> find(const BlockKey& key) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    entries_.front().lastUse = UseTime::clock::now();
    publishOldestUse();
    return entries_.front().block;
  }

  /// Of two threads that have both missed a block and read it, the first to come here wins.
  void insert(const BlockKey& key, std::shared_ptr<const CachedBlock> block, size_t bytes,
              std::atomic<size_t>& totalBytes) {
    Entries added;  // Allocated before the lock is taken.
    added.push_back({std::string(key.path), key.number, std::move(block), bytes});
    const BlockKey ownKey = added.front().key();

    const std::lock_guard lock(mutex_);
    if (!index_.emplace(ownKey, added.begin()).second) return;
    entries_.splice(entries_.begin(), added);
    entries_.front().lastUse = UseTime::clock::now();
    totalBytes += bytes;
    publishOldestUse();
  }

  /// Does nothing if another thread has emptied the shard meanwhile.
  void evictOldest(std::atomic<size_t>& totalBytes) {
    Entries evicted;  // Freed after the lock is released.
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) return;
    evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
    index_.erase(evicted.front().key());
    OSMIA_CHECK(totalBytes >= evicted.front().bytes);
    totalBytes -= evicted.front().bytes;
    publishOldestUse();
  }

  /// Takes no lock, so it may be out of date.
  UseTime oldestUse() const { return oldestUse_.load(std::memory_order_relaxed); }

 private:
  struct Entry {
    std::string path;
    uint64_t number;
    std::shared_ptr<const CachedBlock> block;
    size_t bytes;
    UseTime lastUse = {};

    BlockKey key() const { return {path, number}; }
  };
  using Entries = std::list<Entry>;

  /// Ends every change, with the lock held.
  void publishOldestUse() {
    OSMIA_CHECK(index_.size() == entries_.size());
    OSMIA_CHECK(entries_.empty() || entries_.back().lastUse <= entries_.front().lastUse);
    oldestUse_.store(entries_.empty() ? kNever : entries_.back().lastUse, std::memory_order_relaxed);
  }

  /// Guards entries_ and index_, and the writes to oldestUse_.
  std::mutex mutex_;
  Entries entries_;
  std::unordered_map<BlockKey, Entries::iterator, BlockKeyHash> index_;
  std::atomic<UseTime> oldestUse_ = kNever;
};

}  // namespace

/// Blocks are spread over shards by their hash, so that threads seldom want the same lock.
///
/// The shards share one capacity. An equal part for each would not do: a block may take megabytes, and the capacity
/// falls to nothing when operators want the memory. So the victim is the oldest block of whichever shard has the oldest
/// of all, which gives the order of a single LRU list.
///
/// 1. `bytes` is the sum over the entries of all shards.
/// 2. It exceeds the budget's allowance only until a call of shrink() that is under way, or about to be, returns.
/// 3. No thread holds the locks of two shards, and none frees a block while it holds one.
struct BlockCache::State {
  static constexpr size_t kShardCount = 64;

  explicit State(MemoryBudget& memory) : budget(memory) {}

  /// By the high bits, since the shard's table uses the low ones.
  CacheShard& shardOf(const BlockKey& key) { return shards[(key.hash >> 32) % kShardCount]; }

  void shrink() {
    while (bytes > budget.cacheAllowance())
      std::ranges::min_element(shards, {}, &CacheShard::oldestUse)->evictOldest(bytes);
  }

  std::array<CacheShard, kShardCount> shards;
  MemoryBudget& budget;
  std::atomic<size_t> bytes = 0;
};

BlockCache::BlockCache(MemoryBudget& budget) : state_(std::make_unique<State>(budget)) {
  budget.setCache([this] { state_->shrink(); });
}

BlockCache::~BlockCache() { state_->budget.setCache({}); }

std::shared_ptr<const CachedBlock> BlockCache::find(const std::string& path, uint64_t number) {
  const BlockKey key(path, number);
  return state_->shardOf(key).find(key);
}

void BlockCache::insert(const std::string& path, uint64_t number, std::shared_ptr<const CachedBlock> block) {
  const size_t bytes = block->memoryBytes() + kOverheadPerBlock;
  if (bytes > state_->budget.cacheAllowance()) return;
  const BlockKey key(path, number);
  state_->shardOf(key).insert(key, std::move(block), bytes, state_->bytes);
  state_->shrink();
}

size_t BlockCache::memoryBytes() const { return state_->bytes; }

}  // namespace osmia::engine
