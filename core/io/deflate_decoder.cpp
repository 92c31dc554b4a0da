// ISA-L inflates two to three times as fast as zlib, which matters because one thread must inflate a whole file. It
// reads eight bytes ahead, though. That is just gzip's trailer, but twice zlib's, after which it would swallow the
// start of the next frame. So frames with a zlib header stay with zlib.

#include "core/io/deflate_decoder.h"

#include <isa-l/igzip_lib.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <new>

namespace osmia::engine {
namespace {

class ZlibDecoder final : public Decoder {
 public:
  ZlibDecoder() {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  ~ZlibDecoder() override { inflateEnd(&stream_); }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = std::min<size_t>(capacity, UINT_MAX);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return std::nullopt;
    input.remove_prefix(input.size() - stream_.avail_in);
    isInsideFrame_ = status != Z_STREAM_END;
    if (!isInsideFrame_) inflateReset(&stream_);
    return reinterpret_cast<char*>(stream_.next_out) - out;
  }

 private:
  z_stream stream_{};
};

class IsalDecoder final : public Decoder {
 public:
  explicit IsalDecoder(bool isRaw) : isRaw_(isRaw) {}

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    if (hasEndedRawFrame_) {
      input = {};
      return 0;
    }
    if (!isInsideFrame_) beginFrame();
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));  // It only reads them.
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out);
    state_.avail_out = std::min<size_t>(capacity, UINT_MAX);

    // The header is read apart from the data, as only then may it come in several pieces.
    if (isInHeader_) {
      const int status = isal_read_gzip_header(&state_, &header_);
      if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT) return std::nullopt;
      isInHeader_ = status == ISAL_END_INPUT;
    }
    if (!isInHeader_ && isal_inflate(&state_) != ISAL_DECOMP_OK) return std::nullopt;

    input.remove_prefix(input.size() - state_.avail_in);
    isInsideFrame_ = state_.block_state != ISAL_BLOCK_FINISH;
    hasEndedRawFrame_ = isRaw_ && !isInsideFrame_;
    if (hasEndedRawFrame_) input = {};
    return reinterpret_cast<char*>(state_.next_out) - out;
  }

 private:
  void beginFrame() {
    isal_inflate_init(&state_);
    state_.crc_flag = isRaw_ ? ISAL_DEFLATE : ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    isInHeader_ = !isRaw_;
  }

  bool isRaw_;
  bool isInHeader_ = false;
  bool hasEndedRawFrame_ = false;
  isal_gzip_header header_{};
  inflate_state state_{};
};

/// Gives each frame to the decoder that its first byte calls for.
class GzipOrZlibDecoder final : public Decoder {
 public:
  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    if (!isInsideFrame_) {
      if (input.empty()) return 0;
      isGzip_ = input.front() == '\x1F';
    }
    std::unique_ptr<Decoder>& decoder = isGzip_ ? gzip_ : zlib_;
    if (!decoder && isGzip_) decoder = std::make_unique<IsalDecoder>(false);
    if (!decoder) decoder = std::make_unique<ZlibDecoder>();

    const std::optional<size_t> written = decoder->decode(input, out, capacity);
    isInsideFrame_ = decoder->isInsideFrame();
    return written;
  }

 private:
  bool isGzip_ = false;
  std::unique_ptr<Decoder> gzip_;
  std::unique_ptr<Decoder> zlib_;
};

}  // namespace

std::unique_ptr<Decoder> makeDeflateDecoder(Codec codec) {
  if (codec == Codec::RawDeflate) return std::make_unique<IsalDecoder>(true);
  return std::make_unique<GzipOrZlibDecoder>();
}

}  // namespace osmia::engine
