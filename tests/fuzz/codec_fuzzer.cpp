// The codec and the framings that are Osmia's own take any bytes without harm, and give back what they compressed.

#include <cstdlib>

#include "core/base/error.h"
#include "core/io/compressed_stream.h"

using namespace osmia::engine;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // Unlike a Buffer it has no padding, so a sanitizer sees any write past its end.
  std::vector<char> out(size + 1);
  decompressBounded(Codec::Lzo, bytes, out.data(), out.size());
  const bool isBack = decompressBlock(Codec::Lzo, compressBlock(Codec::Lzo, bytes).view(), out.data(), size);
  if (!isBack || std::string_view(out.data(), size) != bytes) std::abort();
  for (const char* name : {"lzop", "lzo", "lz4", "snappy"}) {
    try {
      decompressStream(bytes, codecNamed(name), size_t{1} << 20);
    } catch (const SqlError&) {
      continue;
    }
  }
  return 0;
}
