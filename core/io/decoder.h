#pragma once

#include <memory>

#include "core/io/compression.h"

namespace osmia::engine {

/// Undoes a codec piece by piece, over any number of frames that follow each other. Raw deflate and Brotli have one
/// frame, and what follows it is passed over: Avro's Python writers leave a part of zlib's checksum there.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Takes what it can from the front of `input`, which is less than 4 GB, and returns the bytes written. Nothing if
  /// the input is damaged.
  virtual std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) = 0;

  bool isInsideFrame() const { return isInsideFrame_; }

 protected:
  bool isInsideFrame_ = false;
};

/// Not for None, Snappy or Lzo, which have no frames. For Lz4, it reads the frames of the lz4 program.
std::unique_ptr<Decoder> makeDecoder(Codec codec);

}  // namespace osmia::engine
