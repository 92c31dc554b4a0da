#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/base/bytes.h"
#include "core/base/hash.h"

namespace osmia::engine {

/// A STRING or BINARY value in 16 bytes: its size, then either up to 12 bytes inline and zero-filled, or its first
/// 4 bytes and a pointer to all of them. Pointed-to bytes lie in a Buffer, so they are padded as it is; inline
/// bytes are padded by the vector that holds the StringRef.
class alignas(8) StringRef {
 public:
  static constexpr size_t kInlineSize = 12;
  static constexpr size_t kMaxSize = INT32_MAX;

  StringRef() = default;

  /// Copies a short text, and points to a long one.
  explicit StringRef(std::string_view text) {
    const char* bytes = text.data();
    const size_t size = text.size();
    uint64_t front = 0;  // Bytes 0 to 7 of the text, or as many as it has.
    if (size > kInlineSize) {
      front = loadUnaligned<uint32_t>(bytes);
      tail_ = reinterpret_cast<uintptr_t>(bytes);
    } else if (size >= 4) {
      front = loadUnaligned<uint32_t>(bytes);
      const uint64_t last = loadUnaligned<uint32_t>(bytes + size - 4);
      tail_ = size < 8 ? last >> (8 * (8 - size)) : loadUnaligned<uint32_t>(bytes + 4) | last << (8 * (size - 8));
    } else if (size > 0) {
      const auto byteAt = [&](size_t at) { return uint64_t{static_cast<uint8_t>(bytes[at])} << (8 * at); };
      front = byteAt(0) | byteAt(size / 2) | byteAt(size - 1);
    }
    head_ = size | front << 32;
  }

  /// For a text with 12 readable bytes from its start, as any text in a Buffer has. Free of unpredictable branches.
  static StringRef ofPadded(const char* bytes, size_t size) {
    const auto firstBytes = [](size_t count) { return count >= 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * count)) - 1; };
    StringRef text;
    text.head_ = size | (loadUnaligned<uint32_t>(bytes) & firstBytes(size)) << 32;
    const uint64_t inlined = loadUnaligned<uint64_t>(bytes + 4) & firstBytes(size < 4 ? 0 : size - 4);
    text.tail_ = size > kInlineSize ? reinterpret_cast<uintptr_t>(bytes) : inlined;
    return text;
  }

  size_t size() const { return static_cast<uint32_t>(head_); }
  bool isInline() const { return size() <= kInlineSize; }

  /// Points into this very object for a short text, so never call it on a temporary copy.
  const char* data() const& {
    return isInline() ? reinterpret_cast<const char*>(this) + 4 : reinterpret_cast<const char*>(tail_);
  }
  std::string_view view() const& { return {data(), size()}; }
  std::string_view view() const&& = delete;

  uint64_t hash() const { return isInline() ? combineHashes(hashWord(head_), tail_) : hashBytes(view()); }

  bool operator==(const StringRef& other) const {
    if (head_ != other.head_) return false;
    return tail_ == other.tail_ || (!isInline() && std::memcmp(data(), other.data(), size()) == 0);
  }

  /// Byte order, which for UTF-8 is the order of code points.
  bool operator<(const StringRef& other) const {
    const uint32_t prefix = __builtin_bswap32(static_cast<uint32_t>(head_ >> 32));
    const uint32_t otherPrefix = __builtin_bswap32(static_cast<uint32_t>(other.head_ >> 32));
    return prefix != otherPrefix ? prefix < otherPrefix : view() < other.view();
  }

 private:
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
};

}  // namespace osmia::engine
