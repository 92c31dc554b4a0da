#include "core/io/byte_stream.h"

#include <algorithm>

namespace osmia::engine {
namespace {

class RangeStream final : public ByteStream {
 public:
  RangeStream(const File& file, uint64_t begin, uint64_t end) : file_(file), position_(begin), end_(end) {}

  size_t read(char* out, size_t capacity) override {
    const size_t count = std::min<uint64_t>(capacity, end_ - position_);
    file_.read(position_, count, out);
    position_ += count;
    return count;
  }

  uint64_t filePosition() const override { return position_; }

 private:
  const File& file_;
  uint64_t position_;
  uint64_t end_;
};

class MemoryStream final : public ByteStream {
 public:
  explicit MemoryStream(std::string_view bytes) : bytes_(bytes) {}

  size_t read(char* out, size_t capacity) override {
    const size_t count = bytes_.copy(out, capacity, position_);
    position_ += count;
    return count;
  }

  uint64_t filePosition() const override { return position_; }

 private:
  std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> openRange(const File& file, uint64_t begin, uint64_t end) {
  return std::make_unique<RangeStream>(file, begin, end);
}

std::unique_ptr<ByteStream> openBytes(std::string_view bytes) { return std::make_unique<MemoryStream>(bytes); }

std::optional<Buffer> readToEnd(ByteStream& stream, size_t guess, size_t limit) {
  constexpr size_t kLeastRoom = 16;
  Buffer bytes(std::min(guess, limit) + kLeastRoom);
  size_t size = 0;
  while (const size_t count = stream.read(bytes.data() + size, bytes.size() - size)) {
    size += count;
    if (size > limit) return std::nullopt;
    if (bytes.size() - size < kLeastRoom) bytes.reallocate(std::min(2 * size, limit) + kLeastRoom, size);
  }
  return bytes.slice(0, size);
}

}  // namespace osmia::engine
