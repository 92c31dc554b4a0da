#include "core/io/decoder.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <new>

#include "core/base/check.h"
#include "core/io/deflate_decoder.h"

namespace osmia::engine {
namespace {

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() : context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    ZSTD_inBuffer from{.src = input.data(), .size = input.size(), .pos = 0};
    ZSTD_outBuffer to{.dst = out, .size = capacity, .pos = 0};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_isError(status) != 0) return std::nullopt;
    input.remove_prefix(from.pos);
    isInsideFrame_ = status != 0;
    return to.pos;
  }

 private:
  ZSTD_DCtx* context_;
};

class Lz4FrameDecoder final : public Decoder {
 public:
  Lz4FrameDecoder() {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  }
  ~Lz4FrameDecoder() override { LZ4F_freeDecompressionContext(context_); }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    size_t taken = input.size();
    size_t written = capacity;
    const size_t status = LZ4F_decompress(context_, out, &written, input.data(), &taken, nullptr);
    if (LZ4F_isError(status) != 0) return std::nullopt;
    input.remove_prefix(taken);
    isInsideFrame_ = status != 0;
    return written;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

class BrotliDecoder final : public Decoder {
 public:
  BrotliDecoder() : state_(BrotliDecoderCreateInstance(nullptr, nullptr, nullptr)) {
    if (state_ == nullptr) throw std::bad_alloc();
  }
  ~BrotliDecoder() override { BrotliDecoderDestroyInstance(state_); }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    const auto* from = reinterpret_cast<const uint8_t*>(input.data());
    auto* to = reinterpret_cast<uint8_t*>(out);
    size_t left = input.size();
    size_t room = capacity;
    const BrotliDecoderResult status = BrotliDecoderDecompressStream(state_, &left, &from, &room, &to, nullptr);
    if (status == BROTLI_DECODER_RESULT_ERROR) return std::nullopt;
    isInsideFrame_ = status != BROTLI_DECODER_RESULT_SUCCESS;
    input.remove_prefix(isInsideFrame_ ? input.size() - left : input.size());
    return capacity - room;
  }

 private:
  BrotliDecoderState* state_;
};

/// The library has no reset, so its state lives only inside a frame.
class Bzip2Decoder final : public Decoder {
 public:
  ~Bzip2Decoder() override {
    if (isInsideFrame_) BZ2_bzDecompressEnd(&stream_);
  }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    if (!isInsideFrame_ && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    isInsideFrame_ = true;
    stream_.next_in = const_cast<char*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = out;
    stream_.avail_out = std::min<size_t>(capacity, UINT_MAX);
    const int status = BZ2_bzDecompress(&stream_);
    if (status != BZ_OK && status != BZ_STREAM_END) return std::nullopt;
    input.remove_prefix(input.size() - stream_.avail_in);
    const size_t written = stream_.next_out - out;
    isInsideFrame_ = status != BZ_STREAM_END;
    if (!isInsideFrame_) BZ2_bzDecompressEnd(&stream_);
    return written;
  }

 private:
  bz_stream stream_{};
};

class XzDecoder final : public Decoder {
 public:
  ~XzDecoder() override { lzma_end(&stream_); }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    // Four times what the strongest preset needs.
    constexpr uint64_t kMostMemory = uint64_t{260} << 20;
    if (!isInsideFrame_ && lzma_stream_decoder(&stream_, kMostMemory, 0) != LZMA_OK) throw std::bad_alloc();
    stream_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out);
    stream_.avail_out = capacity;
    const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) return std::nullopt;
    input.remove_prefix(input.size() - stream_.avail_in);
    isInsideFrame_ = status != LZMA_STREAM_END;
    return capacity - stream_.avail_out;
  }

 private:
  lzma_stream stream_ = LZMA_STREAM_INIT;
};

}  // namespace

std::unique_ptr<Decoder> makeDecoder(Codec codec) {
  switch (codec) {
    case Codec::Zstd: return std::make_unique<ZstdDecoder>();
    case Codec::Lz4: return std::make_unique<Lz4FrameDecoder>();
    case Codec::Brotli: return std::make_unique<BrotliDecoder>();
    case Codec::Bzip2: return std::make_unique<Bzip2Decoder>();
    case Codec::Xz: return std::make_unique<XzDecoder>();
    default:
      OSMIA_CHECK(codec == Codec::Gzip || codec == Codec::Deflate || codec == Codec::RawDeflate);
      return makeDeflateDecoder(codec);
  }
}

}  // namespace osmia::engine
