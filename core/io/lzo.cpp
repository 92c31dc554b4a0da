#include "core/io/lzo.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/base/bytes.h"

// The instructions, by their first byte. L is a length, D and H are the low and high bits of a distance, and S counts
// the 0 to 3 literals that follow a match. Where L is 0, the length goes on in further bytes.
//
//   LLLDDDSS HHHHHHHH             a near match: 3 to 8 bytes, up to 2 KB back; L is at least 2
//   001LLLLL DDDDDDSS DDDDDDDD    a middle match: up to 16 KB back
//   0001HLLL DDDDDDSS DDDDDDDD    a far match: 16 to 48 KB back. With no distance, it ends the block
//   0000LLLL                      after no literals: a run of 4 or more of them
//   0000DDSS HHHHHHHH             after 1 to 3 literals: 2 bytes, up to 1 KB back; after a run: 3 bytes, 2 to 3 KB back
//
// The very first byte of a block may instead be 17 plus a number of literals.

namespace osmia::engine {
namespace {

constexpr uint8_t kNearMatch = 64;
constexpr uint8_t kMiddleMatch = 32;
constexpr uint8_t kFarMatch = 16;
constexpr uint8_t kMiddleLengthMask = 31;
constexpr uint8_t kFarLengthMask = 7;
constexpr uint8_t kRunLengthMask = 15;
constexpr uint8_t kFirstRunBias = 17;

constexpr size_t kNearReach = 2048;
constexpr size_t kMiddleReach = 16384;
constexpr size_t kFarReach = 49151;
constexpr size_t kLongestNearMatch = 8;
constexpr size_t kMostTrailingLiterals = 3;
constexpr std::string_view kEndOfBlock{"\x11\0\0", 3};

class LzoDecompressor {
 public:
  LzoDecompressor(std::string_view block, char* out, size_t capacity) : input_(block), out_(out), capacity_(capacity) {}

  std::optional<size_t> run() {
    // How many the last instruction copied.
    size_t literals = 0;
    if (!input_.empty() && static_cast<uint8_t>(input_.front()) > kFirstRunBias) {
      literals = takeByte() - kFirstRunBias;
      if (!copyLiterals(literals)) return std::nullopt;
    }
    while (input_ != kEndOfBlock) {
      const size_t code = takeByte();
      if (code < kFarMatch && literals == 0) {
        literals = 3 + takeLength(code, kRunLengthMask);
      } else {
        const Match match = takeMatch(code, literals);
        if (!copyMatch(match)) return std::nullopt;
        literals = match.literals;
      }
      if (isCutShort_ || !copyLiterals(literals)) return std::nullopt;
    }
    return size_;
  }

 private:
  struct Match {
    size_t length;
    size_t distance;
    size_t literals;
  };

  /// Past the end it gives a byte that ends any length, and notes the damage for the end of the instruction.
  size_t takeByte() {
    if (input_.empty()) {
      isCutShort_ = true;
      return 1;
    }
    const auto byte = static_cast<uint8_t>(input_.front());
    input_.remove_prefix(1);
    return byte;
  }

  size_t takeWord() {
    const size_t low = takeByte();
    return low | takeByte() << 8;
  }

  size_t takeLength(size_t code, size_t mask) {
    if ((code & mask) != 0) return code & mask;
    for (size_t length = mask;; length += UINT8_MAX) {
      if (const size_t byte = takeByte(); byte != 0) return length + byte;
    }
  }

  Match takeMatch(size_t code, size_t literalsBefore) {
    if (code >= kNearMatch) {
      return {.length = (code >> 5) + 1, .distance = (takeByte() << 3) + (code >> 2 & 7) + 1, .literals = code & 3};
    }
    if (code >= kMiddleMatch) {
      const size_t length = 2 + takeLength(code, kMiddleLengthMask);
      const size_t word = takeWord();
      return {.length = length, .distance = (word >> 2) + 1, .literals = word & 3};
    }
    if (code >= kFarMatch) {
      const size_t length = 2 + takeLength(code, kFarLengthMask);
      const size_t word = takeWord();
      const size_t beyondMiddle = (code & 8) << 11 | word >> 2;
      // An end before the last bytes of the block is damage, which a distance of 0 stands for.
      return {.length = length, .distance = beyondMiddle == 0 ? 0 : kMiddleReach + beyondMiddle, .literals = word & 3};
    }
    const size_t distance = (takeByte() << 2) + (code >> 2) + 1;
    if (literalsBefore <= kMostTrailingLiterals) return {.length = 2, .distance = distance, .literals = code & 3};
    return {.length = 3, .distance = kNearReach + distance, .literals = code & 3};
  }

  bool copyLiterals(size_t count) {
    const size_t room = std::min(input_.size(), capacity_ - size_);
    if (count > room) return false;
    // A copy of a fixed size is one instruction, and what it writes in excess is overwritten later.
    constexpr size_t kShortRun = 16;
    if (count <= kShortRun && room >= kShortRun) {
      std::memcpy(out_ + size_, input_.data(), kShortRun);
    } else {
      input_.copy(out_ + size_, count);
    }
    input_.remove_prefix(count);
    size_ += count;
    return true;
  }

  bool copyMatch(const Match& match) {
    if (match.distance == 0 || match.distance > size_ || match.length > capacity_ - size_) return false;
    char* to = out_ + size_;
    const char* from = to - match.distance;
    size_ += match.length;
    // A match may overlap its own output, so it goes forwards, in steps that are no longer than its distance.
    constexpr size_t kStep = 8;
    if (match.distance >= kStep && capacity_ - size_ >= kStep) {
      for (size_t i = 0; i < match.length; i += kStep) std::memcpy(to + i, from + i, kStep);
    } else {
      for (size_t i = 0; i < match.length; ++i) to[i] = from[i];
    }
    return true;
  }

  std::string_view input_;
  char* out_;
  size_t capacity_;
  size_t size_ = 0;
  bool isCutShort_ = false;
};

/// Writes instructions into a buffer that has room for them. Literals and matches take turns, literals first.
class LzoEmitter {
 public:
  explicit LzoEmitter(char* out) : out_(out) {}

  void putLiterals(std::string_view literals) {
    const size_t count = literals.size();
    if (count == 0) return;
    if (size_ == 0 && count <= UINT8_MAX - kFirstRunBias) {
      putByte(kFirstRunBias + count);
    } else if (count <= kMostTrailingLiterals) {
      // Every kind of match has S in its last byte but one.
      out_[size_ - 2] = static_cast<char>(out_[size_ - 2] | count);
    } else {
      putLength(0, count - 3, kRunLengthMask);
    }
    size_ += literals.copy(out_ + size_, count);
  }

  void putMatch(size_t length, size_t distance) {
    if (length <= kLongestNearMatch && distance <= kNearReach) {
      putByte((length - 1) << 5 | ((distance - 1) & 7) << 2);
      putByte((distance - 1) >> 3);
    } else if (distance <= kMiddleReach) {
      putLength(kMiddleMatch, length - 2, kMiddleLengthMask);
      putWord((distance - 1) << 2);
    } else {
      const size_t beyondMiddle = distance - kMiddleReach;
      putLength(kFarMatch | (beyondMiddle >> 11 & 8), length - 2, kFarLengthMask);
      putWord(beyondMiddle << 2);
    }
  }

  /// Returns the size of the block.
  size_t finish() { return size_ + kEndOfBlock.copy(out_ + size_, kEndOfBlock.size()); }

 private:
  void putByte(size_t byte) { out_[size_++] = static_cast<char>(byte); }

  void putWord(size_t word) {
    putByte(word);
    putByte(word >> 8);
  }

  void putLength(size_t code, size_t length, size_t mask) {
    if (length <= mask) {
      putByte(code | length);
      return;
    }
    putByte(code);
    for (length -= mask; length > UINT8_MAX; length -= UINT8_MAX) putByte(0);
    putByte(length);
  }

  char* out_;
  size_t size_ = 0;
};

/// How many bytes from `later` on repeat those from `earlier` on.
size_t measureMatch(std::string_view bytes, size_t earlier, size_t later) {
  size_t length = 0;
  for (; later + length + sizeof(uint64_t) <= bytes.size(); length += sizeof(uint64_t)) {
    const uint64_t difference =
        loadUnaligned<uint64_t>(&bytes[earlier + length]) ^ loadUnaligned<uint64_t>(&bytes[later + length]);
    if (difference != 0) return length + std::countr_zero(difference) / 8;
  }
  while (later + length < bytes.size() && bytes[earlier + length] == bytes[later + length]) ++length;
  return length;
}

}  // namespace

Buffer compressLzo(std::string_view bytes) {
  // At worst, 19 literals and a match of 4 bytes take 24 bytes.
  const Buffer block(bytes.size() + bytes.size() / 16 + 64);
  LzoEmitter emitter(block.data());

  // Greedy: a hash table remembers where each four bytes were last seen, and the first match that it gives is taken.
  constexpr int kHashBits = 13;
  constexpr uint32_t kGoldenRatio = 0x9E3779B1;
  std::array<uint32_t, size_t{1} << kHashBits> lastSeen{};
  size_t emitted = 0;
  for (size_t at = 1; at + sizeof(uint32_t) <= bytes.size();) {
    const auto word = loadUnaligned<uint32_t>(&bytes[at]);
    uint32_t& slot = lastSeen[word * kGoldenRatio >> (32 - kHashBits)];
    const size_t candidate = slot;
    slot = static_cast<uint32_t>(at);
    if (at - candidate > kFarReach || loadUnaligned<uint32_t>(&bytes[candidate]) != word) {
      // The longer nothing has matched, the larger the steps, so that random bytes cost little.
      at += 1 + (at - emitted) / 64;
      continue;
    }
    const size_t length = measureMatch(bytes, candidate, at);
    emitter.putLiterals(bytes.substr(emitted, at - emitted));
    emitter.putMatch(length, at - candidate);
    at += length;
    emitted = at;
  }
  emitter.putLiterals(bytes.substr(emitted));
  return block.slice(0, emitter.finish());
}

std::optional<size_t> decompressLzo(std::string_view block, char* out, size_t capacity) {
  return LzoDecompressor(block, out, capacity).run();
}

}  // namespace osmia::engine
