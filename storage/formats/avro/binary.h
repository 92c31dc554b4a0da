#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"

// Avro's binary encoding of single values. It has no tags, so only the writer's schema tells what comes next.

namespace osmia::engine::avro {

inline constexpr size_t kLongestNumber = 10;

/// Damage is an error that does not name the file.
class BinaryInput {
 public:
  explicit BinaryInput(std::string_view bytes = {}) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  size_t left() const { return end_ - at_; }

  /// An int or long: a varint, in zigzag order.
  int64_t readLong() {
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const auto byte = static_cast<uint8_t>(*at_++);
      zigzag |= static_cast<uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
    fail(at_ == end_ ? "a value is cut short" : "a number is longer than 64 bits");
  }

  std::string_view readFixed(uint64_t size) {
    if (size > left()) fail("a value is cut short");
    at_ += size;
    return {at_ - size, size};
  }

  /// Bytes or a string.
  std::string_view readBytes() { return readFixed(readLong()); }

  template <typename T>
  T readPlain() {
    return loadUnaligned<T>(readFixed(sizeof(T)).data());
  }

  /// A union's branch or an enum's symbol, of which there are `count`.
  size_t readIndex(size_t count) {
    const auto index = static_cast<uint64_t>(readLong());
    if (index >= count) fail("a value is none of those that its union or enum has");
    return index;
  }

  /// Arrays and maps come in runs, each after its count, and end with a count of 0. A negative count is followed by the
  /// size of its run.
  uint64_t readRunLength() {
    const int64_t count = readLong();
    if (count >= 0) return count;
    readLong();
    return 0 - static_cast<uint64_t>(count);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void fail(const char* what) { throw SqlError("{}", what); }

  const char* at_;
  const char* end_;
};

inline void writeLong(std::string& out, int64_t value) {
  ByteWriter(out).writeVarint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
}

inline void writeLength(std::string& out, size_t length) { writeLong(out, static_cast<int64_t>(length)); }

inline void writeBytes(std::string& out, std::string_view bytes) {
  writeLength(out, bytes.size());
  out += bytes;
}

}  // namespace osmia::engine::avro
