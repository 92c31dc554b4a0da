#include "executor/join/key_sieve.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/vector/reshape.h"
#include "executor/join/join_index.h"

namespace osmia::engine {
namespace {

KeyWords wordsOf(const VectorPtr& values) { return {{{values}, values->size()}, {false}}; }

class KeyBitmap final : public KeySieve {
 public:
  /// The bit after the last key's stands for all values out of range.
  KeyBitmap(const Vector& keys, std::span<const uint64_t> words, uint64_t least, uint64_t span)
      : least_(least), outOfRange_(span + 1), bits_(outOfRange_ / 64 + 1, 0) {
    for (size_t row = 0; row < words.size(); ++row) {
      if (!keys.isNull(row)) bits_[(words[row] - least) / 64] |= uint64_t{1} << (words[row] - least) % 64;
    }
  }

  bool isFull() const {
    uint64_t count = 0;
    for (const uint64_t word : bits_) count += std::popcount(word);
    return count == outOfRange_;
  }

  Selection select(const VectorPtr& given) const override {
    const VectorPtr values = flatten(given);
    Selection rows(values->size());
    rows.resize(dispatchInteger(values->type(), [&]<typename T>() {
      return select(std::span(values->values<T>(), values->size()), rows.data());
    }));
    return rows;
  }

 private:
  template <typename T>
  size_t select(std::span<const T> values, uint32_t* __restrict rows) const {
    const uint64_t* __restrict bits = bits_.data();
    const uint64_t least = least_;
    const uint64_t outOfRange = outOfRange_;
    size_t count = 0;
    for (uint32_t row = 0; row < values.size(); ++row) {
      const uint64_t offset = std::min(static_cast<uint64_t>(values[row]) - least, outOfRange);
      rows[count] = row;
      count += bits[offset / 64] >> offset % 64 & 1;
    }
    return count;
  }

  uint64_t least_;
  uint64_t outOfRange_;
  PodArray<uint64_t> bits_;
};

/// Each key sets up to four bits of one word. They come from a table, so a test is one multiplication and two loads.
class BloomFilter final : public KeySieve {
 public:
  explicit BloomFilter(const KeyWords& keys)
      : shift_(64 - std::bit_width(keys.words.size() / 4 + 1)), bits_(size_t{1} << (64 - shift_), 0) {
    for (const uint64_t word : keys.words) bits_[spread(word) >> shift_] |= patternOf(spread(word));
  }

  Selection select(const VectorPtr& values) const override {
    const KeyWords keys = wordsOf(values);
    Selection rows(keys.words.size());
    uint32_t* __restrict out = rows.data();
    const uint64_t* __restrict bits = bits_.data();
    const unsigned shift = shift_;
    size_t count = 0;
    uint32_t row = 0;
    for (const uint64_t word : keys.words) {
      const uint64_t hash = spread(word);
      out[count] = row++;
      count += (patternOf(hash) & ~bits[hash >> shift]) == 0 ? 1 : 0;
    }
    rows.resize(count);
    return rows;
  }

 private:
  static constexpr auto kPatterns = [] {
    std::array<uint64_t, 1024> patterns{};
    for (uint64_t i = 0; i < patterns.size(); ++i) {
      for (int bit = 0; bit < 4; ++bit) patterns[i] |= uint64_t{1} << (hashWord(i) >> (16 + 6 * bit) & 63);
    }
    return patterns;
  }();

  static uint64_t spread(uint64_t word) { return (word ^ word >> 32) * 0x9E3779B97F4A7C15; }
  static uint64_t patternOf(uint64_t hash) { return kPatterns[(hash >> 32) % kPatterns.size()]; }

  unsigned shift_;
  PodArray<uint64_t> bits_;
};

}  // namespace

std::shared_ptr<const KeySieve> KeySieve::of(const VectorPtr& keys) {
  constexpr uint64_t kBitsInCache = 1 << 23;
  constexpr uint64_t kBitsPerKey = 32;
  const KeyWords words = wordsOf(keys);
  if (!keys->type().isHeldAsInteger()) return std::make_shared<BloomFilter>(words);
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (size_t row = 0; row < keys->size(); ++row) {
    if (keys->isNull(row)) continue;
    least = std::min<int64_t>(least, words.words[row]);
    greatest = std::max<int64_t>(greatest, words.words[row]);
  }
  const auto span = static_cast<uint64_t>(greatest - least);
  if (span > std::max(kBitsInCache, keys->size() * kBitsPerKey)) return std::make_shared<BloomFilter>(words);
  const auto bitmap = std::make_shared<KeyBitmap>(*keys, words.words, least, span);
  return bitmap->isFull() ? nullptr : bitmap;
}

}  // namespace osmia::engine
