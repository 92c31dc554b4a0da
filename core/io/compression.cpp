#include "core/io/compression.h"

#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <new>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr size_t kLargestBlock = LZ4_MAX_INPUT_SIZE;
constexpr int kFastLevel = 1;
// What zlib wants added to its window size, to write a gzip header and to read either a gzip or a zlib header.
constexpr int kWriteGzipHeader = 16;
constexpr int kReadAnyHeader = 32;

Buffer compressWithZlib(std::string_view bytes, int windowBits) {
  constexpr int kDefaultMemoryLevel = 8;
  z_stream stream{};
  const int status = deflateInit2(&stream, kFastLevel, Z_DEFLATED, windowBits, kDefaultMemoryLevel, Z_DEFAULT_STRATEGY);
  if (status != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, deflateEnd);
  const Buffer block(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = block.data<Bytef>();
  stream.avail_out = block.size();
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw SqlError("zlib compression failed");
  return block.slice(0, stream.total_out);
}

Buffer compressZstd(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const Buffer block(ZSTD_compressBound(bytes.size()));
  const size_t size =
      ZSTD_compressCCtx(context.get(), block.data(), block.size(), bytes.data(), bytes.size(), kFastLevel);
  if (ZSTD_isError(size) != 0) throw SqlError("zstd compression failed: {}", ZSTD_getErrorName(size));
  return block.slice(0, size);
}

Buffer compressLz4(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  const Buffer block(LZ4_compressBound(size));
  return block.slice(0, LZ4_compress_default(bytes.data(), block.data(), size, static_cast<int>(block.size())));
}

Buffer compressSnappy(std::string_view bytes) {
  size_t size = snappy_max_compressed_length(bytes.size());
  const Buffer block(size);
  snappy_compress(bytes.data(), bytes.size(), block.data(), &size);
  return block.slice(0, size);
}

/// Undoes one codec, over any number of frames that follow each other.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Takes what it can from the front of `input`, and returns the bytes written. Nothing if the input is damaged.
  virtual std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) = 0;

  bool isInsideFrame = false;
};

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder() {
    if (inflateInit2(&stream_, MAX_WBITS + kReadAnyHeader) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  ~GzipDecoder() override { inflateEnd(&stream_); }

  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = std::min<size_t>(capacity, UINT_MAX);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return std::nullopt;
    input.remove_prefix(input.size() - stream_.avail_in);
    isInsideFrame = status != Z_STREAM_END;
    if (!isInsideFrame) inflateReset(&stream_);
    return reinterpret_cast<char*>(stream_.next_out) - out;
  }

 private:
  z_stream stream_{};
};

using ZstdContext = std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)>;

ZstdContext makeZstdContext() {
  ZstdContext context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return context;
}

class ZstdDecoder final : public Decoder {
 public:
  std::optional<size_t> decode(std::string_view& input, char* out, size_t capacity) override {
    ZSTD_inBuffer from{.src = input.data(), .size = input.size(), .pos = 0};
    ZSTD_outBuffer to{.dst = out, .size = capacity, .pos = 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) return std::nullopt;
    input.remove_prefix(from.pos);
    isInsideFrame = status != 0;
    return to.pos;
  }

 private:
  ZstdContext context_ = makeZstdContext();
};

bool decompressGzip(std::string_view block, char* out, size_t size) {
  GzipDecoder decoder;
  size_t done = 0;
  while (!block.empty()) {
    const std::optional<size_t> written = decoder.decode(block, out + done, size - done);
    if (!written || decoder.isInsideFrame) return false;
    done += *written;
  }
  return done == size;
}

class PlainStream final : public ByteStream {
 public:
  PlainStream(const File& file, uint64_t begin, uint64_t end) : file_(file), position_(begin), end_(end) {}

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

class DecompressingStream final : public ByteStream {
 public:
  DecompressingStream(const File& file, std::unique_ptr<Decoder> decoder, std::string_view codecName)
      : path_(file.path()), codecName_(codecName), source_(file, 0, file.size()), decoder_(std::move(decoder)) {}

  size_t read(char* out, size_t capacity) override {
    while (true) {
      if (input_.empty()) input_ = {buffer_.data(), source_.read(buffer_.data(), buffer_.size())};
      const bool isAtEnd = input_.empty();
      if (isAtEnd && !decoder_->isInsideFrame) return 0;
      const std::optional<size_t> written = decoder_->decode(input_, out, capacity);
      if (!written) throw SqlError("`{}` is damaged, or is not a {} file", path_, codecName_);
      if (*written > 0) return *written;
      if (isAtEnd && decoder_->isInsideFrame) {
        throw SqlError("`{}` is cut short: it ends in the middle of its {} data", path_, codecName_);
      }
    }
  }

  uint64_t filePosition() const override { return source_.filePosition(); }

 private:
  static constexpr size_t kInputSize = size_t{64} << 10;

  std::string path_;
  std::string_view codecName_;
  PlainStream source_;
  std::unique_ptr<Decoder> decoder_;
  Buffer buffer_{kInputSize};
  std::string_view input_;
};

}  // namespace

Buffer compressBlock(Codec codec, std::string_view bytes) {
  if (bytes.size() > kLargestBlock) throw SqlError("cannot compress more than {} bytes at once", kLargestBlock);
  switch (codec) {
    case Codec::Gzip: return compressWithZlib(bytes, MAX_WBITS + kWriteGzipHeader);
    case Codec::Deflate: return compressWithZlib(bytes, MAX_WBITS);
    case Codec::Zstd: return compressZstd(bytes);
    case Codec::Lz4: return compressLz4(bytes);
    case Codec::Snappy: return compressSnappy(bytes);
    case Codec::None: break;
  }
  return Buffer::copyOf(bytes);
}

bool decompressBlock(Codec codec, std::string_view block, char* out, size_t size) {
  if (block.size() > INT_MAX || size > INT_MAX) return false;
  switch (codec) {
    case Codec::Gzip:
    case Codec::Deflate: return decompressGzip(block, out, size);
    case Codec::Zstd: {
      thread_local const ZstdContext context = makeZstdContext();
      return ZSTD_decompressDCtx(context.get(), out, size, block.data(), block.size()) == size;
    }
    case Codec::Lz4: {
      const int expected = static_cast<int>(size);
      return LZ4_decompress_safe(block.data(), out, static_cast<int>(block.size()), expected) == expected;
    }
    case Codec::Snappy: {
      size_t written = size;
      return snappy_uncompress(block.data(), block.size(), out, &written) == SNAPPY_OK && written == size;
    }
    case Codec::None: break;
  }
  return block.size() == size && block.copy(out, size) == size;
}

std::unique_ptr<ByteStream> openStream(const File& file, Codec codec) {
  if (codec == Codec::Gzip || codec == Codec::Deflate) {
    return std::make_unique<DecompressingStream>(file, std::make_unique<GzipDecoder>(),
                                                 codec == Codec::Gzip ? "gzip" : "deflate");
  }
  if (codec == Codec::Zstd) return std::make_unique<DecompressingStream>(file, std::make_unique<ZstdDecoder>(), "zstd");
  return openRange(file, 0, file.size());
}

std::unique_ptr<ByteStream> openRange(const File& file, uint64_t begin, uint64_t end) {
  return std::make_unique<PlainStream>(file, begin, end);
}

Codec codecOfFile(std::string_view path) {
  constexpr std::array kUnsupported{".bz2", ".xz", ".lz4", ".lzo", ".lzo_deflate", ".snappy", ".zip", ".7z", ".rar"};
  const std::string name = toLowerAscii(path);
  if (name.ends_with(".tar.gz") || name.ends_with(".tgz") || name.ends_with(".tar")) {
    throw SqlError("`{}` is a tar archive, which cannot be read as a table", path).withHint("Unpack it first.");
  }
  if (name.ends_with(".gz") || name.ends_with(".gzip")) return Codec::Gzip;
  if (name.ends_with(".deflate")) return Codec::Deflate;
  if (name.ends_with(".zst") || name.ends_with(".zstd")) return Codec::Zstd;
  for (const std::string_view ending : kUnsupported) {
    if (!name.ends_with(ending)) continue;
    throw SqlError("`{}` is compressed as {}, which is not supported", path, ending.substr(1))
        .withHint("Decompress it first, or compress it with gzip or zstd.");
  }
  return Codec::None;
}

Codec codecNamed(std::string_view name) {
  constexpr std::pair<std::string_view, Codec> kNames[] = {
      {"none", Codec::None},
      {"uncompressed", Codec::None},
      {"gzip", Codec::Gzip},
      {"deflate", Codec::Deflate},
      {"zstd", Codec::Zstd},
      {"org.apache.hadoop.io.compress.GzipCodec", Codec::Gzip},
      {"org.apache.hadoop.io.compress.DefaultCodec", Codec::Deflate},
      {"org.apache.hadoop.io.compress.DeflateCodec", Codec::Deflate},
      {"org.apache.hadoop.io.compress.ZStandardCodec", Codec::Zstd},
  };
  for (const auto& [known, codec] : kNames) {
    if (equalsIgnoreCase(known, trimSpaces(name))) return codec;
  }
  throw SqlError("the compression codec `{}` is not supported for text files", name)
      .withHint(
          "Set the option `compression` to gzip, deflate, zstd or none, or "
          "mapreduce.output.fileoutputformat.compress.codec to org.apache.hadoop.io.compress.GzipCodec.");
}

std::string_view fileEndingOf(Codec codec) {
  switch (codec) {
    case Codec::Gzip: return ".gz";
    case Codec::Deflate: return ".deflate";
    case Codec::Zstd: return ".zst";
    default: return "";
  }
}

std::optional<size_t> decompressLz4Block(std::string_view block, char* out, size_t capacity) {
  if (block.size() > INT32_MAX || capacity > INT32_MAX) return std::nullopt;
  const int size = LZ4_decompress_safe(block.data(), out, static_cast<int>(block.size()), static_cast<int>(capacity));
  return size < 0 ? std::nullopt : std::optional<size_t>(size);
}

}  // namespace osmia::engine
