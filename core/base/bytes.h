#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// Plain values to and from bytes, in the machine's order, which is little-endian on every supported machine.

namespace osmia::engine {

template <typename T>
T loadUnaligned(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));
  return value;
}

class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(out) {}

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void write(const T& value) {
    writeBytes(&value, sizeof(T));
  }
  void writeBytes(const void* data, size_t size) {
    if (size > 0) out_.append(static_cast<const char*>(data), size);
  }
  void writeVarint(uint64_t value);
  /// Writes the length, then the bytes.
  void writeString(std::string_view text);

 private:
  std::string& out_;
};

/// Reads what ByteWriter wrote. Reading past the end throws a SqlError.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T read() {
    return loadUnaligned<T>(readBytes(sizeof(T)).data());
  }
  std::string_view readBytes(size_t size) {
    if (size > rest_.size()) failAtEnd();
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }
  uint64_t readVarint();
  std::string_view readString() { return readBytes(readVarint()); }

  std::string_view rest() const { return rest_; }
  bool atEnd() const { return rest_.empty(); }

 private:
  [[noreturn]] static void failAtEnd();

  std::string_view rest_;
};

}  // namespace osmia::engine
