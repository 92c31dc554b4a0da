#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace osmia::engine {

/// Writes a number below 100 as two digits, and returns where they end.
inline char* writeTwoDigits(char* at, uint32_t value) {
  static constexpr auto kPairs = [] {
    std::array<char, 200> pairs{};
    for (size_t i = 0; i < 100; ++i) {
      pairs[2 * i] = static_cast<char>('0' + i / 10);
      pairs[2 * i + 1] = static_cast<char>('0' + i % 10);
    }
    return pairs;
  }();
  std::memcpy(at, &kPairs[size_t{2} * value], 2);
  return at + 2;
}

/// Writes a number with zeros before it up to `width` digits, and returns where it ends.
inline char* writePadded(char* at, uint32_t value, size_t width) {
  if (width == 2 && value < 100) return writeTwoDigits(at, value);
  if (width == 4 && value < 10'000) return writeTwoDigits(writeTwoDigits(at, value / 100), value % 100);
  size_t digits = 1;
  for (uint32_t rest = value; rest >= 10; rest /= 10) ++digits;
  char* end = at + (digits > width ? digits : width);
  for (char* digit = end; digit > at; value /= 10) *--digit = static_cast<char>('0' + value % 10);
  return end;
}

}  // namespace osmia::engine
