#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace osmia::engine {

/// Appends the bytes as `X'00FF'`, which Spark and MySQL read alike.
inline void appendBinaryLiteral(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  out += "X'";
  for (const char c : bytes) {
    out += kDigits[static_cast<uint8_t>(c) >> 4];
    out += kDigits[c & 0xF];
  }
  out += '\'';
}

}  // namespace osmia::engine
