// Any bytes under valid checksums either read as a segment or give a SqlError.

#include "tests/support/forged_segment.h"
#include "tests/support/test_context.h"

using namespace osmia::engine;

namespace {

/// The first byte tells whether the rest is a footer, or a type, a row count and a chunk.
std::string forgeFrom(ByteReader in) {
  if (in.read<uint8_t>() % 4 == 0) return forgeSegment("", in.rest());
  const Type type = readType(in);
  const auto rowCount = in.read<uint16_t>();
  return forgeSegment(type, rowCount, in.rest());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ScratchFolder folder;
  try {
    readWholeSegment(folder.write("segment", forgeFrom(ByteReader({reinterpret_cast<const char*>(data), size}))));
  } catch (const SqlError&) {
    return 0;
  }
  return 0;
}
