#pragma once

#include <optional>

#include "core/base/buffer.h"

// LZO1X, a block format of the LZ77 family. A block is a series of instructions, each of which copies literals from the
// block or a match from the output so far.

namespace osmia::engine {

/// `bytes` is less than 4 GB.
Buffer compressLzo(std::string_view bytes);

/// Returns the plain size, or nothing if the block is damaged or does not fit.
std::optional<size_t> decompressLzo(std::string_view block, char* out, size_t capacity);

}  // namespace osmia::engine
