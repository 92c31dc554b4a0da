#include "executor/join/join_index.h"

#include <algorithm>
#include <bit>

#include "core/base/check.h"
#include "core/simd/kernels.h"
#include "core/vector/compare.h"
#include "core/vector/reshape.h"
#include "executor/pipeline/slices.h"

namespace osmia::engine {
namespace {

/// How many rows ahead a slot is prefetched: about as many as are handled in the time of one cache miss.
constexpr size_t kPrefetchDistance = 24;

}  // namespace

bool KeyWords::areExact(const std::vector<Type>& types, const std::vector<bool>& nullsAreEqual) {
  return types.empty() || (types.size() == 1 && types[0].isHeldAsInteger() && !nullsAreEqual[0]);
}

Buffer KeyWords::nullKeysOf(const Batch& rows, const std::vector<bool>& nullsAreEqual) {
  std::vector<VectorPtr> strictKeys;
  for (size_t key = 0; key < nullsAreEqual.size(); ++key) {
    if (!nullsAreEqual[key]) strictKeys.push_back(rows.columns[key]);
  }
  return mergeNulls(strictKeys, rows.rowCount);
}

KeyWords::KeyWords(const Batch& rows, const std::vector<bool>& nullsAreEqual)
    : nullKeys(nullKeysOf(rows, nullsAreEqual)) {
  const std::span<const VectorPtr> keys = std::span(rows.columns).first(nullsAreEqual.size());
  if (keys.size() != 1 || !areExact({keys[0]->type()}, nullsAreEqual)) {
    storage = Buffer::of<uint64_t>(rows.rowCount);
    hashRows(keys, rows.rowCount, storage.data<uint64_t>());
  } else if (const VectorPtr key = flatten(keys[0]); key->type().physical() == PhysicalType::Int64) {
    storage = key->valueBuffer();
  } else {
    storage = Buffer::of<uint64_t>(rows.rowCount);
    dispatchInteger(key->type(),
                    [&]<typename T>() { std::copy_n(key->values<T>(), rows.rowCount, storage.data<uint64_t>()); });
  }
  words = {storage.data<uint64_t>(), rows.rowCount};
}

class JoinIndex::Builder {
 public:
  Builder(JoinIndex& index, const StatementContext& context)
      : index_(index), context_(context), slices_(0, index.end_, context), keysOfSlice_(slices_.count()) {}

  void build(const Batch& rows, const std::vector<bool>& nullsAreEqual) {
    const uint64_t span = findWords(rows, nullsAreEqual);
    size_t entryCount = 0;
    for (const KeyWords& keys : keysOfSlice_)
      entryCount += keys.words.size() - std::ranges::count(keys.nullKeys.view().substr(0, keys.words.size()), 1);
    index_.isEmpty_ = entryCount == 0;
    allocateCells(index_.isEmpty_ ? 0 : span, entryCount);
    if (index_.isArray()) {
      partitionRows([least = index_.least_](uint64_t word) { return word - least; });
      context_.parallelFor("fill index", partitionCount(), [&](size_t partition) { fillArray(partition); });
    } else {
      partitionRows([&index = index_](uint64_t word) { return index.homeSlot(word); });
      overflows_.resize(partitionCount());
      context_.parallelFor("fill index", partitionCount(), [&](size_t partition) { fillSlots(partition); });
      insertOverflows();
    }
  }

 private:
  size_t partitionCount() const { return ((cellCount_ - 1) >> cellBits_) + 1; }
  size_t firstCellOf(size_t partition) const { return std::min(partition << cellBits_, cellCount_); }
  std::span<const Entry> entriesOf(size_t partition) const {
    const uint32_t begin = partition == 0 ? 0 : partitionEnds_[partition - 1];
    return {entries_.data() + begin, entries_.data() + partitionEnds_[partition]};
  }

  /// Returns how far the greatest word lies above the least.
  uint64_t findWords(const Batch& rows, const std::vector<bool>& nullsAreEqual) {
    if (rows.rowCount == 0) return 0;
    const Batch keys{{rows.columns.begin(), rows.columns.begin() + std::ssize(nullsAreEqual)}, rows.rowCount};
    std::vector<int64_t> leasts(slices_.count());
    std::vector<int64_t> greatests(slices_.count());
    slices_.forEach("hash keys", [&](size_t at, size_t begin, size_t end) {
      keysOfSlice_[at] = KeyWords(slice(keys, begin, end - begin), nullsAreEqual);
      simd::kernels().findBounds64(keysOfSlice_[at].storage.data<int64_t>(), end - begin, &leasts[at], &greatests[at]);
      std::fill(index_.next_.data() + begin, index_.next_.data() + end, index_.end_);
    });
    index_.least_ = std::ranges::min(leasts);
    return static_cast<uint64_t>(std::ranges::max(greatests)) - index_.least_;
  }

  void allocateCells(uint64_t span, size_t rowCount) {
    constexpr uint64_t kOffsetsPerRow = 6;  // As many bytes as the hash table would take.
    constexpr uint64_t kAlwaysNarrow = 1 << 16;
    constexpr size_t kRowsInCache = 1 << 16;
    constexpr size_t kSpareSlots = 64;
    if (span < std::max(rowCount * kOffsetsPerRow, kAlwaysNarrow)) {
      cellCount_ = span + 2;
      index_.firstOfOffset_.resize(cellCount_);
    } else {
      // A table that fits the cache anyway is kept emptier, which makes its searches shorter.
      cellCount_ = index_.homeSlots_ = rowCount * (rowCount < kRowsInCache ? 4 : 2);
      index_.slots_.reserve(cellCount_ + kSpareSlots);
      index_.slots_.resize(cellCount_);
    }

    constexpr size_t kMostPartitions = 256;
    constexpr size_t kFewestRowsPerPartition = 4096;
    const size_t partitions = rowCount < kRowsInCache && slices_.count() == 1
                                  ? 1
                                  : std::clamp<size_t>(rowCount / kFewestRowsPerPartition, 1, kMostPartitions);
    cellBits_ = std::bit_width((cellCount_ - 1) / partitions);
  }

  /// A counting sort of the rows by the top bits of their cells. Each slice has its own place in every partition, so
  /// within a partition the rows stay in order. Those with a NULL key are left out.
  template <typename CellOf>
  void partitionRows(const CellOf& cellOf) {
    const size_t partitions = partitionCount();
    const unsigned shift = cellBits_;
    std::vector<uint32_t> places(slices_.count() * partitions);
    slices_.forEach("partition keys", [&](size_t slice, size_t, size_t) {
      const KeyWords& keys = keysOfSlice_[slice];
      std::vector<uint32_t> counts(partitions);
      for (size_t i = 0; i < keys.words.size(); ++i) {
        if (!keys.hasNullKey(i)) ++counts[cellOf(keys.words[i]) >> shift];
      }
      std::ranges::copy(counts, &places[slice * partitions]);
    });

    partitionEnds_ = turnSizesIntoPlaces(places, partitions, 0);
    entries_.resize(partitionEnds_.back());
    slices_.forEach("partition keys", [&](size_t slice, size_t begin, size_t) {
      const KeyWords keys = std::move(keysOfSlice_[slice]);
      uint32_t* __restrict next = &places[slice * partitions];
      Entry* __restrict entries = entries_.data();
      for (size_t i = 0; i < keys.words.size(); ++i) {
        if (keys.hasNullKey(i)) continue;
        entries[next[cellOf(keys.words[i]) >> shift]++] = {keys.words[i], static_cast<uint32_t>(begin + i)};
      }
    });
  }

  /// Puts a row in front of a chain, which may be empty. Rows are inserted from the last to the first.
  void link(uint32_t row, uint32_t chain) {
    if (chain == index_.end_) return;
    index_.next_[row] = chain;
    if (index_.isUnique_.load(std::memory_order_relaxed)) index_.isUnique_ = false;
  }

  void fillArray(size_t partition) {
    uint32_t* firstOfOffset = index_.firstOfOffset_.data();
    std::fill(firstOfOffset + firstCellOf(partition), firstOfOffset + firstCellOf(partition + 1), index_.end_);
    const std::span<const Entry> entries = entriesOf(partition);
    const uint64_t least = index_.least_;
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      uint32_t& first = firstOfOffset[entry->word - least];
      link(entry->row, first);
      first = entry->row;
    }
  }

  /// Returns false, having done nothing, if the search would reach `limit`.
  bool insertBefore(size_t limit, Entry entry) {
    Entry* slots = index_.slots_.data();
    size_t slot = index_.homeSlot(entry.word);
    while (slot < limit && slots[slot].row != index_.end_ && slots[slot].word != entry.word) ++slot;
    if (slot == limit) return false;
    link(entry.row, slots[slot].row);
    slots[slot] = entry;
    return true;
  }

  void fillSlots(size_t partition) {
    const size_t limit = firstCellOf(partition + 1);
    std::fill(index_.slots_.data() + firstCellOf(partition), index_.slots_.data() + limit, Entry{0, index_.end_});
    const std::span<const Entry> entries = entriesOf(partition);
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      if (!insertBefore(limit, *entry)) overflows_[partition].push_back(*entry);
    }
  }

  /// The few rows whose search ran over the end of their partition's stretch. If one row of a word did, all did.
  void insertOverflows() {
    const Entry empty{0, index_.end_};
    for (const std::vector<Entry>& entries : overflows_) {
      for (const Entry entry : entries) {
        while (!insertBefore(index_.slots_.size(), entry)) index_.slots_.push_back(empty);
      }
    }
    index_.slots_.push_back(empty);
  }

  JoinIndex& index_;
  const StatementContext& context_;
  const Slices slices_;
  std::vector<KeyWords> keysOfSlice_;

  /// Offsets or home slots. Each partition has 2^cellBits_ of them.
  size_t cellCount_ = 0;
  unsigned cellBits_ = 0;
  PodArray<Entry> entries_;
  std::vector<uint32_t> partitionEnds_;
  std::vector<std::vector<Entry>> overflows_;
};

JoinIndex::JoinIndex(const Batch& rows, const std::vector<bool>& nullsAreEqual, const StatementContext& context)
    : end_(static_cast<uint32_t>(rows.rowCount)), next_(end_) {
  OSMIA_CHECK(rows.rowCount < kMostRows);
  Builder(*this, context).build(rows, nullsAreEqual);
}

void JoinIndex::findInArray(std::span<const uint64_t> words, uint32_t* __restrict firsts) const {
  const uint32_t* __restrict firstOfOffset = firstOfOffset_.data();
  const uint64_t least = least_;
  const uint64_t outOfRange = firstOfOffset_.size() - 1;
  // A word below the least wraps around to a huge offset, so one comparison catches both ends.
  for (size_t row = 0; row < words.size(); ++row) firsts[row] = firstOfOffset[std::min(words[row] - least, outOfRange)];
}

/// `firsts` holds each row's home slot at first, so that later rows' slots can be prefetched.
void JoinIndex::findInHashTable(std::span<const uint64_t> words, uint32_t* __restrict firsts) const {
  const Entry* __restrict slots = slots_.data();
  const uint32_t none = end_;
  for (size_t row = 0; row < words.size(); ++row) firsts[row] = static_cast<uint32_t>(homeSlot(words[row]));
  std::fill_n(firsts + words.size(), kPrefetchDistance, 0);

  for (size_t row = 0; row < words.size(); ++row) {
    __builtin_prefetch(slots + firsts[row + kPrefetchDistance]);
    const Entry* slot = slots + firsts[row];
    while (slot->word != words[row] && slot->row != none) ++slot;
    firsts[row] = slot->row;
  }
}

Selection JoinIndex::findFirst(const KeyWords& keys) const {
  const size_t rowCount = keys.words.size();
  Selection found(rowCount + kPrefetchDistance);
  uint32_t* __restrict firsts = found.data();
  if (isArray()) {
    findInArray(keys.words, firsts);
  } else {
    findInHashTable(keys.words, firsts);
  }
  if (const char* __restrict hasNullKey = keys.nullKeys.data()) {
    const uint32_t none = end_;
    for (size_t row = 0; row < rowCount; ++row) firsts[row] = hasNullKey[row] != 0 ? none : firsts[row];
  }
  found.resize(rowCount);
  return found;
}

}  // namespace osmia::engine
