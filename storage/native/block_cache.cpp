#include "storage/native/block_cache.h"

#include <list>
#include <mutex>
#include <unordered_map>

#include "core/base/hash.h"

namespace osmia::engine {
namespace {

/// Roughly what the cache's own records, and the small objects inside a block, take.
constexpr size_t kOverheadPerBlock = 512;

struct Key {
  std::string_view path;
  uint64_t number;

  bool operator==(const Key&) const = default;
};

struct KeyHash {
  size_t operator()(const Key& key) const { return combineHashes(hashBytes(key.path), key.number); }
};

struct Entry {
  std::string path;
  uint64_t number;
  std::shared_ptr<const CachedBlock> block;
  size_t bytes;
};

}  // namespace

struct BlockCache::State {
  explicit State(MemoryBudget& memory) : budget(memory) {}

  void shrink() {
    if (bytes <= budget.cacheAllowance()) return;
    std::list<Entry> dropped;  // Freed after the lock is released.
    const std::lock_guard lock(mutex);
    while (bytes > budget.cacheAllowance()) {
      const Entry& oldest = entries.back();
      bytes -= oldest.bytes;
      index.erase({oldest.path, oldest.number});
      dropped.splice(dropped.end(), entries, std::prev(entries.end()));
    }
  }

  MemoryBudget& budget;
  std::mutex mutex;
  std::list<Entry> entries;  // The most recently used first. The keys of `index` point into them.
  std::unordered_map<Key, std::list<Entry>::iterator, KeyHash> index;
  std::atomic<size_t> bytes = 0;
};

BlockCache::BlockCache(MemoryBudget& budget) : state_(std::make_unique<State>(budget)) {
  budget.setCache([this] { state_->shrink(); });
}

BlockCache::~BlockCache() { state_->budget.setCache({}); }

std::shared_ptr<const CachedBlock> BlockCache::find(const std::string& path, uint64_t number) {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->index.find({path, number});
  if (found == state_->index.end()) return nullptr;
  state_->entries.splice(state_->entries.begin(), state_->entries, found->second);
  return found->second->block;
}

void BlockCache::insert(const std::string& path, uint64_t number, std::shared_ptr<const CachedBlock> block) {
  const size_t bytes = block->memoryBytes() + kOverheadPerBlock;
  if (bytes > state_->budget.cacheAllowance()) return;
  {
    const std::lock_guard lock(state_->mutex);
    if (state_->index.contains({path, number})) return;
    state_->entries.push_front({path, number, std::move(block), bytes});
    state_->bytes += bytes;
    state_->index.emplace(Key{state_->entries.front().path, number}, state_->entries.begin());
  }
  state_->shrink();
}

size_t BlockCache::memoryBytes() const { return state_->bytes; }

}  // namespace osmia::engine
