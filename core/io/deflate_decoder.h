#pragma once

#include "core/io/decoder.h"

namespace osmia::engine {

/// For RawDeflate, and for Gzip and Deflate, where each frame may have either's header, as in Hadoop and Arrow.
std::unique_ptr<Decoder> makeDeflateDecoder(Codec codec);

}  // namespace osmia::engine
