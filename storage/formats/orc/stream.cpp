#include "storage/formats/orc/stream.h"

#include <algorithm>

namespace osmia::engine::orc {
namespace {

/// A chunk's header is twice its stored size, plus this if it is not compressed.
constexpr uint32_t kStoredPlain = 1;

struct ChunkHeader {
  size_t storedSize;
  bool isPlain;
};

ChunkHeader parseChunkHeader(const char* bytes, Compression compression) {
  uint32_t number = 0;
  std::memcpy(&number, bytes, Compression::kChunkHeaderSize);
  const ChunkHeader header{.storedSize = number / 2, .isPlain = (number & kStoredPlain) != 0};
  if (header.isPlain && header.storedSize > compression.blockSize) StreamReader::failAsDamaged();
  return header;
}

/// `out` has room for a block.
size_t decompressChunk(std::string_view stored, Compression compression, char* out) {
  const std::optional<size_t> size = decompressBounded(compression.codec, stored, out, compression.blockSize);
  if (!size) throw SqlError("a compressed chunk is damaged");
  return *size;
}

}  // namespace

uint64_t Positions::next() {
  if (next_ == numbers_.size()) throw SqlError("its row index is damaged");
  return numbers_[next_++];
}

void StreamReader::failAsDamaged() { throw SqlError("a stream is damaged"); }
void StreamReader::failAtEnd() { throw SqlError("a stream ends too early"); }

void StreamReader::readStored(size_t size, char* out) {
  if (size > range_.size - nextOffset_) failAtEnd();
  file_.read(range_.offset + nextOffset_, size, out);
  nextOffset_ += size;
}

size_t StreamReader::readBlock(char* out) {
  if (!compression_.hasChunks()) {
    const size_t size = std::min<uint64_t>(compression_.blockSize, range_.size - nextOffset_);
    readStored(size, out);
    return size;
  }
  lastChunkOffset_ = nextOffset_;
  std::array<char, Compression::kChunkHeaderSize> headerBytes{};
  readStored(headerBytes.size(), headerBytes.data());
  const ChunkHeader header = parseChunkHeader(headerBytes.data(), compression_);
  if (header.isPlain) {
    readStored(header.storedSize, out);
    return lastChunkSize_ = header.storedSize;
  }
  const Buffer stored(header.storedSize);
  readStored(stored.size(), stored.data());
  return lastChunkSize_ = decompressChunk(stored.view(), compression_, out);
}

void StreamReader::refill(size_t size) {
  if (nextOffset_ == range_.size) return;
  // It grows with what the stream really holds, as `size` may come from a damaged length.
  PodArray<char> bytes;
  bytes.reserve(window_.size() + compression_.blockSize);
  bytes.resize(window_.size());
  window_.copy(bytes.data(), window_.size());
  while (bytes.size() < size && nextOffset_ < range_.size) {
    bytes.reserve(bytes.size() + compression_.blockSize);
    bytes.resize(bytes.size() + readBlock(bytes.end()));
  }
  // A few short strings are not to keep a whole block alive.
  const bool isMostlyEmpty = bytes.size() < bytes.memoryBytes() / 8;
  buffer_ = isMostlyEmpty ? Buffer::copyOf({bytes.data(), bytes.size()}) : bytes.release();
  window_ = buffer_.view();
}

void StreamReader::skip(uint64_t size) {
  while (size > window_.size()) {
    size -= window_.size();
    window_ = {};
    if (!compression_.hasChunks()) {
      if (size > range_.size - nextOffset_) failAtEnd();
      nextOffset_ += size;
      return;
    }
    if (peek(1).empty()) failAtEnd();
  }
  window_.remove_prefix(size);
}

void StreamReader::seek(Positions& positions) {
  const uint64_t offset = positions.next();
  if (offset > range_.size) throw SqlError("its row index is damaged");
  if (offset == lastChunkOffset_) {
    window_ = buffer_.view().substr(buffer_.size() - lastChunkSize_);
  } else {
    window_ = {};
    nextOffset_ = offset;
    lastChunkOffset_ = UINT64_MAX;
  }
  if (compression_.hasChunks()) skip(positions.next());
}

void checkMetadataSize(uint64_t size) {
  constexpr uint64_t kMostMegabytes = 256;
  if (size > kMostMegabytes << 20) throw SqlError("it has a footer or index of over {} MB", kMostMegabytes);
}

std::string decompressMetadata(std::string_view stored, Compression compression) {
  if (!compression.hasChunks()) return std::string(stored);
  const Buffer block(compression.blockSize);
  std::string plain;
  while (!stored.empty()) {
    if (stored.size() < Compression::kChunkHeaderSize) StreamReader::failAsDamaged();
    const ChunkHeader header = parseChunkHeader(stored.data(), compression);
    const std::string_view chunk = stored.substr(Compression::kChunkHeaderSize, header.storedSize);
    if (chunk.size() < header.storedSize) StreamReader::failAsDamaged();
    plain += header.isPlain ? chunk : block.view().substr(0, decompressChunk(chunk, compression, block.data()));
    checkMetadataSize(plain.size());
    stored.remove_prefix(Compression::kChunkHeaderSize + chunk.size());
  }
  return plain;
}

CompressedStream::CompressedStream(std::string plain, Compression compression) : compression_(compression) {
  if (!compression.hasChunks()) {
    bytes_ = std::move(plain);
    return;
  }
  for (size_t begin = 0; begin < plain.size(); begin += compression.blockSize) {
    const std::string_view block = std::string_view(plain).substr(begin, compression.blockSize);
    const Buffer compressed = compressBlock(compression.codec, block);
    // A small gain is not worth the time that every reader would spend on it.
    const bool staysPlain = compressed.size() >= block.size() - block.size() / 16;
    const std::string_view stored = staysPlain ? block : compressed.view();
    const auto header = static_cast<uint32_t>(2 * stored.size() + (staysPlain ? kStoredPlain : 0));
    chunkOffsets_.push_back(bytes_.size());
    bytes_.append(reinterpret_cast<const char*>(&header), Compression::kChunkHeaderSize).append(stored);
  }
  chunkOffsets_.push_back(bytes_.size());
}

void CompressedStream::addPosition(size_t plainOffset, std::vector<uint64_t>& positions) const {
  if (!compression_.hasChunks()) {
    positions.push_back(plainOffset);
    return;
  }
  positions.push_back(chunkOffsets_[plainOffset / compression_.blockSize]);
  positions.push_back(plainOffset % compression_.blockSize);
}

}  // namespace osmia::engine::orc
