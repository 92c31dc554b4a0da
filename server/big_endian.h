#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace osmia::server {

/// Appends the low `size` bytes.
inline void appendBigEndian(std::string& out, int64_t value, size_t size) {
  char bytes[sizeof(value)];
  for (size_t i = 0; i < sizeof(value); ++i) bytes[i] = static_cast<char>(value >> (8 * (sizeof(value) - 1 - i)));
  out.append(bytes + sizeof(value) - size, size);
}

/// A signed integer of up to eight bytes.
inline int64_t readBigEndian(std::string_view bytes) {
  uint64_t value = !bytes.empty() && (bytes[0] & 0x80) != 0 ? ~uint64_t{0} : 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(value);
}

}  // namespace osmia::server
