#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/bytes.h"

namespace osmia::engine {

/// Spreads a word over all 64 bits. Stored distinct-count sketches depend on this and on hashBytes.
constexpr uint64_t hashWord(uint64_t word) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const __uint128_t product = static_cast<__uint128_t>(word ^ 0x5851F42D4C957F2D) * kOdd;
  return (static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product)) * kOdd;
}

constexpr uint64_t combineHashes(uint64_t seed, uint64_t word) { return hashWord((seed >> 29 | seed << 35) + word); }

/// XXH3. Also the checksum of stored data.
uint64_t hashBytes(std::string_view bytes);

}  // namespace osmia::engine
