#pragma once

// The kernels of json_kernels.h in xsimd. As in vector_kernels.h, everything is a member of a template on the
// instruction set, so that the linker never swaps one set's code for another's.

#include <xsimd/xsimd.hpp>

#include "core/simd/json_kernels.h"

namespace osmia::engine::simd {

template <typename Arch>
class JsonVectorKernels {
 public:
  static constexpr JsonKernels table() { return {.takeStep = takeStep}; }

 private:
  /// Signed, because x86 has no unsigned comparison of bytes.
  using Bytes = xsimd::batch<int8_t, Arch>;
  using Mask = xsimd::batch_bool<int8_t, Arch>;

  // xsimd 8 has no word for a mask as bits. NEON has no instruction for it either, but can narrow each lane to 4 bits.
#if defined(__AVX2__)
  static constexpr size_t kBitsInLane = 1;
  static uint64_t toBits(Mask mask) { return static_cast<uint32_t>(_mm256_movemask_epi8(mask)); }
#elif defined(__SSE2__)
  static constexpr size_t kBitsInLane = 1;
  static uint64_t toBits(Mask mask) { return static_cast<uint32_t>(_mm_movemask_epi8(mask)); }
#else
  static constexpr size_t kBitsInLane = 4;
  static uint64_t toBits(Mask mask) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(mask), 4)), 0);
  }
#endif

  static uint64_t firstLanes(size_t count) { return ~uint64_t{0} >> (64 - kBitsInLane * count); }
  static size_t firstSetLane(uint64_t bits) { return static_cast<uint32_t>(__builtin_ctzll(bits)) / kBitsInLane; }
  static Bytes load(const char* at) { return Bytes::load_unaligned(reinterpret_cast<const int8_t*>(at)); }
  static Bytes repeat(int byte) { return Bytes(static_cast<int8_t>(byte)); }

  /// The bytes that are not from `first` to `last`. Shifting the range to the bottom of the signed bytes leaves only
  /// its top to compare with.
  static Mask outside(Bytes bytes, int first, int last) {
    return bytes + repeat(INT8_MIN - first) > repeat(INT8_MIN + last - first);
  }

  /// A step's text that fits in one register. It may be found running past the end, into the padding.
  class ShortText {
   public:
    ShortText(const char* text, size_t size) : lanes_(firstLanes(size)) {
      char padded[Bytes::size] = {};
      __builtin_memcpy(padded, text, size);
      bytes_ = load(padded);
    }

    bool isAt(const char* at, const char* /*end*/) const { return (lanes_ & ~toBits(load(at) == bytes_)) == 0; }

   private:
    Bytes bytes_;
    uint64_t lanes_;
  };

  /// One that is longer than a register, and may be longer than the padding.
  class LongText {
   public:
    LongText(const char* text, size_t size) : text_(text), size_(size) {}

    bool isAt(const char* at, const char* end) const {
      if (static_cast<size_t>(end - at) < size_) return false;
      // The last load overlaps the one before it, which leaves no tail to mask.
      const size_t lastOffset = size_ - Bytes::size;
      uint64_t equal = toBits(load(at + lastOffset) == load(text_ + lastOffset));
      for (size_t offset = 0; offset < lastOffset; offset += Bytes::size) {
        equal &= toBits(load(at + offset) == load(text_ + offset));
      }
      return equal == firstLanes(Bytes::size);
    }

   private:
    const char* text_;
    size_t size_;
  };

  // Each of these moves `at` over the common form of a hole, and returns whether that is the whole token. The caller
  // checks that it has not gone past the end.

  static bool skipNothing(const char*& /*at*/, const char* /*end*/) { return true; }

  static bool skipPlainString(const char*& at, const char* end) {
    do {
      const Bytes bytes = load(at);
      // Flipping one bit swaps the quote with the space and keeps the control characters below both. One range then
      // leaves out the quote, the control characters and the first bytes of four-byte characters.
      const Mask isOutOfRange = outside(bytes ^ repeat('"' ^ ' '), ' ' + 1, 0xEF);
      const uint64_t stops = toBits(isOutOfRange | (bytes == repeat('\\')));
      if (stops != 0) [[likely]] {
        at += firstSetLane(stops) + 1;
        return at[-1] == '"';
      }
      at += Bytes::size;
    } while (at < end);
    return false;
  }

  static bool skipWholeNumber(const char*& at, const char* /*end*/) {
    constexpr size_t kMaxDigits = Bytes::size - 1;
    const uint64_t stops = toBits(outside(load(at), '0', '9')) | ~firstLanes(kMaxDigits);
    const size_t digits = firstSetLane(stops);
    const uint8_t first = at[0];
    const uint8_t next = at[digits];
    at += digits;
    return digits < (kNumberRules.lengthLimitFrom[first] & kNumberRules.maskBefore[next]);
  }

  /// Tables in place of branches, which numbers of varying length would mispredict.
  struct NumberRules {
    /// A whole number with this first byte is shorter than this: JSON has no leading zeros.
    uint8_t lengthLimitFrom[256] = {};
    /// All ones if a whole number ends before this byte, and 0 if the number goes on.
    uint8_t maskBefore[256] = {};

    constexpr NumberRules() {
      for (int byte = 0; byte < 256; ++byte) {
        const bool isDigit = byte >= '0' && byte <= '9';
        const bool goesOn = isDigit || byte == '.' || byte == 'e' || byte == 'E';
        if (isDigit) lengthLimitFrom[byte] = byte == '0' ? 2 : UINT8_MAX;
        maskBefore[byte] = goesOn ? 0 : UINT8_MAX;
      }
    }
  };
  static constexpr NumberRules kNumberRules{};

  template <auto kSkipHole, typename Text>
  [[gnu::flatten, gnu::noinline]] static void takeStepWith(const char* textBytes, size_t textSize, JsonCursors& cursors,
                                                           JsonSelection& candidates, JsonSelection& passed,
                                                           JsonSelection& uncommon) {
    const Text text(textBytes, textSize);
    const uintptr_t prefetchDistance = cursors.prefetchDistance;
    const auto prefetchAheadOf = [&](const char* at) {
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at) + prefetchDistance));
    };
    const auto crossHole = [&](size_t row, const char* start) {
      const char* at = start + textSize;
      const char* end = cursors.ends[row];
      if (!kSkipHole(at, end) || at > end) [[unlikely]] {
        return false;
      }
      cursors.previous[row] = start;
      cursors.positions[row] = at;
      return true;
    };

    // Most steps take every candidate, and a branch that always goes one way costs next to nothing.
    const uint8_t* candidate = candidates.rows;
    const uint8_t* const last = candidates.rows + candidates.size;
    for (; candidate != last; ++candidate) {
      const size_t row = *candidate;
      const char* start = cursors.positions[row];
      prefetchAheadOf(start);
      if (!text.isAt(start, cursors.ends[row]) || !crossHole(row, start)) break;
    }
    const size_t leadingCount = candidate - candidates.rows;
    __builtin_memcpy(passed.rows + passed.size, candidates.rows, leadingCount);
    size_t passedCount = passed.size + leadingCount;

    // This step takes only some, so the branch on its text would be a guess. Partition the rest without one: write each
    // row to both sides, and count it on one.
    uint8_t withText[JsonCursors::kGroupSize];
    size_t withTextCount = 0;
    size_t withoutTextCount = 0;
    for (; candidate != last; ++candidate) {
      const uint8_t row = *candidate;
      const char* start = cursors.positions[row];
      prefetchAheadOf(start);
      const size_t hasText = text.isAt(start, cursors.ends[row]) ? 1 : 0;
      withText[withTextCount] = row;
      candidates.rows[withoutTextCount] = row;
      withTextCount += hasText;
      withoutTextCount += 1 - hasText;
    }
    candidates.size = withoutTextCount;

    for (size_t i = 0; i < withTextCount; ++i) {
      const uint8_t row = withText[i];
      if (crossHole(row, cursors.positions[row])) {
        passed.rows[passedCount++] = row;
      } else {
        uncommon.rows[uncommon.size++] = row;
      }
    }
    passed.size = passedCount;
  }

  template <auto kSkipHole>
  static void takeStepOver(const char* text, size_t textSize, JsonCursors& cursors, JsonSelection& candidates,
                           JsonSelection& passed, JsonSelection& uncommon) {
    if (textSize <= Bytes::size) {
      takeStepWith<kSkipHole, ShortText>(text, textSize, cursors, candidates, passed, uncommon);
    } else {
      takeStepWith<kSkipHole, LongText>(text, textSize, cursors, candidates, passed, uncommon);
    }
  }

  static void takeStep(const char* text, size_t textSize, JsonHole hole, JsonCursors& cursors,
                       JsonSelection& candidates, JsonSelection& passed, JsonSelection& uncommon) {
    switch (hole) {
      case JsonHole::None: return takeStepOver<skipNothing>(text, textSize, cursors, candidates, passed, uncommon);
      case JsonHole::String:
        return takeStepOver<skipPlainString>(text, textSize, cursors, candidates, passed, uncommon);
      case JsonHole::Number:
        return takeStepOver<skipWholeNumber>(text, textSize, cursors, candidates, passed, uncommon);
    }
  }
};

}  // namespace osmia::engine::simd
