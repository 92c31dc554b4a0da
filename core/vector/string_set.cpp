#include "core/vector/string_set.h"

#include <bit>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

/// Remembering a larger dictionary, such as a big join's build side, costs more cache misses than it saves.
constexpr size_t kLargestRememberedDictionary = size_t{1} << 18;

/// The top bits of a hash pick the partition, so within one partition only lower ones differ.
uint32_t slotHash(uint64_t hash) { return static_cast<uint32_t>(hash >> 16); }

}  // namespace

void StringSet::insert(const VectorPtr& strings, uint32_t* ids) {
  if (strings->isFlat()) return insertFlat(*strings, ids);
  if (strings->isConstant()) {
    uint32_t id = 0;
    insertFlat(*strings->base(), &id);
    std::fill_n(ids, strings->size(), id);
    return;
  }
  if (strings->base()->size() > kLargestRememberedDictionary) return insertFlat(*flatten(strings), ids);
  insertThroughDictionary(*strings, ids);
}

/// In steps, so that the cache misses of many rows overlap: hash, look at each row's first slot, compare with the
/// string that it names. Only the rows that are not settled by that search on.
void StringSet::insertFlat(const Vector& strings, uint32_t* __restrict ids) {
  constexpr size_t kLookAhead = 16;
  const size_t count = strings.size();
  const StringRef* __restrict texts = strings.values<StringRef>();
  const uint8_t* nulls = strings.nulls();
  reserve(size() + count);
  const Slot* __restrict slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  PodArray<uint64_t> hashList(count);
  uint64_t* __restrict hashes = hashList.data();
  for (size_t row = 0; row < count; ++row) {
    if (row + kLookAhead < count) __builtin_prefetch(texts[row + kLookAhead].data());
    hashes[row] = texts[row].hash();
    __builtin_prefetch(slots + (slotHash(hashes[row]) & mask));
  }
  const StringRef* known = strings_.data();
  for (size_t row = 0; row < count; ++row) {
    const Slot slot = slots[slotHash(hashes[row]) & mask];
    const uint32_t isOther = slot.hash != slotHash(hashes[row]) ? 1 : 0;
    ids[row] = slot.id | (0 - isOther);
    __builtin_prefetch(known + (slot.id & (isOther - 1)));
  }
  for (size_t row = 0; row < count; ++row) {
    if (nulls != nullptr && nulls[row] != 0) {
      ids[row] = insertNull();
    } else if (ids[row] == kNone || strings_[ids[row]] != texts[row]) {
      ids[row] = insert(texts[row], hashes[row]);
    }
  }
}

void StringSet::insertThroughDictionary(const Vector& strings, uint32_t* __restrict ids) {
  constexpr uint32_t kPending = kNone - 1;
  if (dictionary_ != strings.base()) {
    dictionary_ = strings.base();
    idOfEntry_.assign(dictionary_->size(), kNone);
  }
  const size_t count = strings.size();
  const uint32_t* __restrict entries = strings.indices();
  uint32_t* idOfEntry = idOfEntry_.data();
  uint32_t allBits = 0;
  for (size_t row = 0; row < count; ++row) allBits |= ids[row] = idOfEntry[entries[row]];
  if (allBits != kNone) return;

  Selection newEntries;
  for (size_t row = 0; row < count; ++row) {
    if (idOfEntry[entries[row]] != kNone) continue;
    idOfEntry[entries[row]] = kPending;
    newEntries.push_back(entries[row]);
  }
  Selection newIds(newEntries.size());
  insertFlat(*take(dictionary_, newEntries), newIds.data());
  for (size_t i = 0; i < newEntries.size(); ++i) idOfEntry[newEntries[i]] = newIds[i];
  for (size_t row = 0; row < count; ++row) ids[row] = idOfEntry[entries[row]];
}

uint32_t StringSet::insert(const StringRef& text, uint64_t fullHash) {
  if (2 * size() >= slots_.size()) reserve(size() + 1);
  const uint32_t hash = slotHash(fullHash);
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    Slot& slot = slots_[at];
    if (slot.id == kNone) {
      slot = {.hash = hash, .id = static_cast<uint32_t>(size())};
      strings_.push_back(text.isInline() ? text : StringRef(arena_->copy(text.view())));
      return slot.id;
    }
    if (slot.hash == hash && strings_[slot.id] == text) return slot.id;
  }
}

uint32_t StringSet::insertNull() {
  if (nullId_ == kNone) {
    nullId_ = static_cast<uint32_t>(size());
    strings_.push_back({});
  }
  return nullId_;
}

void StringSet::reserve(size_t count) {
  constexpr size_t kSmallSet = 16'384;  // Grows in larger steps, for its slots are cheaper than moving them.
  if (2 * count < slots_.size()) return;
  PodArray<Slot> larger(std::bit_ceil((count < kSmallSet ? 8 : 2) * count + 1), Slot{});
  const size_t mask = larger.size() - 1;
  Slot* filled = slots_.begin();
  for (const Slot slot : slots_) {
    *filled = slot;
    filled += slot.id != kNone ? 1 : 0;
  }
  for (const Slot slot : std::span(slots_.begin(), filled)) {
    size_t at = slot.hash & mask;
    while (larger[at].id != kNone) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

VectorPtr StringSet::lookUp(const Type& type, Rows ids) const {
  auto result = Vector::flat(type, ids.size());
  auto* texts = result->mutableValues<StringRef>();
  for (size_t row = 0; row < ids.size(); ++row) {
    texts[row] = strings_[ids[row]];
    if (ids[row] == nullId_) result->setNull(row);
  }
  result->keepAlive(arena_);
  return result;
}

size_t StringSet::memoryBytes() const {
  return slots_.memoryBytes() + strings_.memoryBytes() + arena_->memoryBytes() + idOfEntry_.memoryBytes();
}

}  // namespace osmia::engine
