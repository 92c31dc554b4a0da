#include "executor/join/join_index.h"

#include <algorithm>
#include <utility>

#include "core/simd/kernels.h"
#include "core/vector/compare.h"
#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

constexpr size_t kLookAhead = 24;

}  // namespace

bool KeyWords::areExact(const std::vector<Type>& types, const std::vector<bool>& nullsAreEqual) {
  return types.empty() || (types.size() == 1 && types[0].isHeldAsInteger() && !nullsAreEqual[0]);
}

KeyWords::KeyWords(const Batch& rows, const std::vector<bool>& nullsAreEqual) {
  const std::span<const VectorPtr> keys = std::span(rows.columns).first(nullsAreEqual.size());
  std::vector<VectorPtr> strict;
  std::vector<Type> types;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!nullsAreEqual[i]) strict.push_back(keys[i]);
    types.push_back(keys[i]->type());
  }
  matchesNothing = mergeNulls(strict, rows.rowCount);
  const VectorPtr key = !keys.empty() && areExact(types, nullsAreEqual) ? flatten(keys[0]) : nullptr;
  const bool isWordAlready = key && key->type().physical() == PhysicalType::Int64;
  storage = isWordAlready ? key->valueBuffer() : Buffer::of<uint64_t>(rows.rowCount);
  words = {storage.data<uint64_t>(), rows.rowCount};
  if (!key) {
    hashRows(keys, rows.rowCount, storage.data<uint64_t>());
  } else if (!isWordAlready) {
    dispatchInteger(key->type(),
                    [&]<typename T>() { std::copy_n(key->values<T>(), rows.rowCount, storage.data<uint64_t>()); });
  }
}

JoinIndex::JoinIndex(const KeyWords& keys, const StatementContext* context)
    : end_(static_cast<uint32_t>(keys.words.size())), next_(end_) {
  constexpr uint64_t kCellsPerRow = 6;
  constexpr uint64_t kAlwaysNarrow = 1 << 16;
  int64_t least = 0;
  int64_t greatest = 0;
  if (end_ > 0)
    simd::kernels().findBounds64(reinterpret_cast<const int64_t*>(keys.words.data()), end_, &least, &greatest);
  least_ = least;
  const auto span = static_cast<uint64_t>(greatest - least);
  span < std::max(end_ * kCellsPerRow, kAlwaysNarrow) ? buildArray(keys, span) : buildHashed(keys, context);
}

void JoinIndex::buildArray(const KeyWords& keys, uint64_t span) {
  firstOfOffset_.assign(span + 2, end_);
  bool isUnique = true;
  for (uint32_t row = end_; row-- > 0;) {
    if (keys.matchesNothing && keys.matchesNothing.data()[row] != 0) continue;
    uint32_t& first = firstOfOffset_[keys.words[row] - least_];
    isUnique &= first == end_;
    next_[row] = std::exchange(first, row);
  }
  isUnique_ = isUnique;
}

bool JoinIndex::insert(uint64_t word, uint32_t row, size_t slot, size_t limit) {
  Slot* slots = slots_.data();
  while (slot < limit && slots[slot].first != end_ && slots[slot].word != word) ++slot;
  if (slot == limit) return false;
  if (slots[slot].first != end_ && isUnique_.load(std::memory_order_relaxed)) isUnique_ = false;
  next_[row] = slots[slot].first;
  slots[slot] = {word, row};
  return true;
}

/// Each thread fills its own stretch of the slots, so no two write the same place. The few rows that run over the end
/// of a stretch are inserted afterwards.
void JoinIndex::buildHashed(const KeyWords& keys, const StatementContext* context) {
  constexpr size_t kRowsPerThread = 1 << 16;
  constexpr size_t kMostThreads = 16;
  constexpr size_t kSpareSlots = 64;
  homeSlots_ = std::min<size_t>(size_t{end_} * (end_ < kRowsPerThread ? 4 : 2), UINT32_MAX);
  slots_.reserve(homeSlots_ + kSpareSlots);
  slots_.resize(homeSlots_);
  const size_t stretches =
      context == nullptr ? 1
                         : std::clamp(end_ / kRowsPerThread, size_t{1}, std::min(context->threadCount(), kMostThreads));
  std::vector<std::vector<uint32_t>> overflows(stretches);
  const auto fill = [&](size_t stretch) {
    const size_t begin = homeSlots_ * stretch / stretches;
    const size_t limit = homeSlots_ * (stretch + 1) / stretches;
    std::fill(slots_.data() + begin, slots_.data() + limit, Slot{0, end_});
    const char* matchesNothing = keys.matchesNothing.data();
    std::pair<uint32_t, uint32_t> mine[kBatchSize];
    for (uint32_t row = end_; row > 0;) {
      if (context != nullptr) context->checkCancelled();
      size_t count = 0;
      for (const uint32_t last = row - std::min<uint32_t>(row, kBatchSize); row > last;) {
        const size_t slot = homeSlot(keys.words[--row]);
        mine[count] = {row, slot};
        count += slot - begin < limit - begin && (matchesNothing == nullptr || matchesNothing[row] == 0) ? 1 : 0;
      }
      for (size_t i = 0; i < count; ++i) {
        __builtin_prefetch(slots_.data() + mine[std::min(i + kLookAhead, count - 1)].second);
        if (!insert(keys.words[mine[i].first], mine[i].first, mine[i].second, limit))
          overflows[stretch].push_back(mine[i].first);
      }
    }
  };
  stretches == 1 ? fill(0) : context->parallelFor(stretches, fill);
  for (const std::vector<uint32_t>& rows : overflows) {
    for (const uint32_t row : rows) {
      while (!insert(keys.words[row], row, homeSlot(keys.words[row]), slots_.size())) slots_.push_back({0, end_});
    }
  }
  slots_.push_back({0, end_});
}

Selection JoinIndex::findFirst(const KeyWords& keys) const {
  const size_t rowCount = keys.words.size();
  const uint64_t* __restrict words = keys.words.data();
  const uint32_t none = end_;
  Selection found(rowCount + kLookAhead);
  uint32_t* __restrict firsts = found.data();
  if (slots_.empty()) {
    const uint32_t* __restrict firstOfOffset = firstOfOffset_.data();
    const uint64_t least = least_;
    const uint64_t outOfRange = firstOfOffset_.size() - 1;
    for (size_t row = 0; row < rowCount; ++row) firsts[row] = firstOfOffset[std::min(words[row] - least, outOfRange)];
  } else {
    const Slot* __restrict slots = slots_.data();
    for (size_t row = 0; row < rowCount; ++row) firsts[row] = static_cast<uint32_t>(homeSlot(words[row]));
    std::fill_n(firsts + rowCount, kLookAhead, 0);
    for (size_t row = 0; row < rowCount; ++row) {
      __builtin_prefetch(slots + firsts[row + kLookAhead]);
      const Slot* slot = slots + firsts[row];
      while (slot->word != words[row] && slot->first != none) ++slot;
      firsts[row] = slot->first;
    }
  }
  if (const char* __restrict matchesNothing = keys.matchesNothing.data()) {
    for (size_t row = 0; row < rowCount; ++row) firsts[row] = matchesNothing[row] != 0 ? none : firsts[row];
  }
  found.resize(rowCount);
  return found;
}

}  // namespace osmia::engine
