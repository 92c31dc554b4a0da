#include "core/base/bytes.h"

#include "core/base/error.h"

namespace osmia::engine {

void ByteWriter::writeVarint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) out_.push_back(static_cast<char>(value | 0x80));
  out_.push_back(static_cast<char>(value));
}

void ByteWriter::writeString(std::string_view text) {
  writeVarint(text.size());
  out_.append(text);
}

uint64_t ByteReader::readVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = read<uint8_t>();
    value |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  throw SqlError("a number is longer than 64 bits");
}

void ByteReader::failAtEnd() { throw SqlError("the data ends too early"); }

}  // namespace osmia::engine
