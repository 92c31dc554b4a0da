#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// ORC's run-length encodings.
//
// Bytes, and integers in version 1, come in runs of two kinds: a repeat (for integers, with a small step), and a list
// of literals. Booleans are packed into bytes, from the high bit down, and those into runs.
//
// Version 2 has four kinds of run, which the top two bits of the first byte tell apart. Numbers in them are packed from
// the high bit down, at a width that the header gives as a code of five bits.

namespace osmia::engine::orc {

enum class RunVersion : uint8_t { V1, V2 };

enum class RunKind : uint8_t {
  ShortRepeat,  ///< One value, 3 to 10 times.
  Direct,       ///< Packed values.
  PatchedBase,  ///< Packed distances from a base, and a list of the high bits of those that do not fit.
  Delta,        ///< A value, a step, and then packed steps in the same direction, or none if all are the same.
};

inline constexpr size_t kShortestRepeat = 3;
inline constexpr size_t kLongestShortRepeat = 10;
inline constexpr size_t kLongestRepeatV1 = 130;
inline constexpr size_t kMostLiteralsV1 = 128;
inline constexpr size_t kLongestRun = 512;

inline constexpr std::array<uint8_t, 32> kWidthOfCode = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                                         12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                                                         23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

/// The code of the narrowest width that holds so many bits, which are at most 64.
constexpr unsigned codeOfWidth(unsigned bits) {
  unsigned code = 0;
  while (kWidthOfCode[code] < bits) ++code;
  return code;
}

constexpr size_t packedSize(size_t count, unsigned widthCode) { return (count * kWidthOfCode[widthCode] + 7) / 8; }

}  // namespace osmia::engine::orc
