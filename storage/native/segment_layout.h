#pragma once

#include <cstdint>
#include <string_view>

// The fixed parts of a segment file, which its writer and its reader share.

namespace osmia::engine::segment_layout {

inline constexpr std::string_view kMagic = "OSMIASEG";
inline constexpr uint32_t kFormatVersion = 1;

/// The magic and the version.
inline constexpr size_t kHeaderSize = 12;
/// The footer's size and checksum, and the magic.
inline constexpr size_t kTrailerSize = 24;

/// One for each chunk, of a fixed size so that opening a segment need not parse them. A chunk, and its bounds, start
/// where those of the entry before end.
struct [[gnu::packed]] ChunkEntry {
  uint64_t end = kHeaderSize;
  uint64_t checksum = 0;
  uint32_t boundsEnd = 0;
};

}  // namespace osmia::engine::segment_layout
