#include "core/io/compressed_stream.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/error.h"
#include "core/io/block_framing.h"
#include "core/io/decoder.h"

namespace osmia::engine {
namespace {

using namespace std::string_view_literals;

struct KnownCodec {
  StreamCodec codec;
  /// Other names between `|`, among them Hadoop's classes without their packages, which differ between vendors.
  std::string_view aliases;
  std::string_view otherEnding = {};
};

constexpr KnownCodec kKnownCodecs[] = {
    {{}, "uncompressed"},
    {{Codec::Gzip, Framing::Own, "gzip", ".gz"}, "GzipCodec", ".gzip"},
    {{Codec::Deflate, Framing::Own, "deflate", ".deflate"}, "default|DefaultCodec|DeflateCodec"},
    {{Codec::Zstd, Framing::Own, "zstd", ".zst"}, "zstandard|ZStandardCodec", ".zstd"},
    {{Codec::Bzip2, Framing::Own, "bzip2", ".bz2"}, "BZip2Codec"},
    {{Codec::Xz, Framing::Own, "xz", ".xz"}, "XZCodec"},
    {{Codec::Snappy, Framing::Hadoop, "snappy", ".snappy"}, "SnappyCodec"},
    {{Codec::Lz4, Framing::Hadoop, "lz4", ".lz4"}, "Lz4Codec"},
    {{Codec::Lzo, Framing::Hadoop, "lzo", ".lzo_deflate"}, "LzoCodec"},
    {{Codec::Lzo, Framing::Lzop, "lzop", ".lzo"}, "LzopCodec"},
};

/// Other programs give their files the endings of Hadoop's, but start them with a signature. As a run of Hadoop's, each
/// would claim tens of megabytes or more.
constexpr std::string_view kLz4FrameSignature = "\x04\x22\x4D\x18";
constexpr std::pair<std::string_view, std::string_view> kForeignFramings[] = {
    {"\x02\x21\x4C\x18", "the legacy format of the lz4 program"},
    {"LZ4Block", "the format of lz4-java"},
    {"\xFF\x06\0\0sNaPpY"sv, "Snappy's framing format, which snzip writes"},
    {"\x82SNAPPY\0"sv, "the format of snappy-java"},
    {"snappy\0"sv, "the format of snappy-in-java"},
    {"SNZ\1", "the old format of snzip"},
};

/// Frames of the codec's own. It reports damage as the streams of block_framing.h do.
class FrameStream final : public ByteStream {
 public:
  FrameStream(std::unique_ptr<ByteStream> source, Codec codec)
      : source_(std::move(source)), decoder_(makeDecoder(codec)) {}

  size_t read(char* out, size_t capacity) override {
    while (true) {
      if (input_.empty()) input_ = {buffer_.data(), source_->read(buffer_.data(), buffer_.size())};
      const bool isAtEnd = input_.empty();
      if (isAtEnd && !decoder_->isInsideFrame()) return 0;
      const std::optional<size_t> written = decoder_->decode(input_, out, capacity);
      if (!written) throw DamagedFraming();
      if (*written > 0) return *written;
      if (isAtEnd && decoder_->isInsideFrame()) throw DamagedFraming{.isCutShort = true};
    }
  }

  uint64_t filePosition() const override { return source_->filePosition(); }

 private:
  static constexpr size_t kInputSize = size_t{64} << 10;

  std::unique_ptr<ByteStream> source_;
  std::unique_ptr<Decoder> decoder_;
  Buffer buffer_{kInputSize};
  std::string_view input_;
};

std::unique_ptr<ByteStream> decompressing(std::unique_ptr<ByteStream> source, const StreamCodec& codec) {
  if (codec.isNone()) return source;
  if (codec.framing == Framing::Hadoop) return openHadoopBlocks(std::move(source), codec.codec);
  if (codec.framing == Framing::Lzop) return openLzopBlocks(std::move(source));
  return std::make_unique<FrameStream>(std::move(source), codec.codec);
}

class CompressedFileStream final : public ByteStream {
 public:
  CompressedFileStream(const File& file, const StreamCodec& codec)
      : file_(file), codec_(codec), plain_(decompressing(openRange(file, 0, file.size()), codec)) {}

  size_t read(char* out, size_t capacity) override {
    try {
      return plain_->read(out, capacity);
    } catch (const DamagedFraming& damage) {
      const std::string name = fmt::format("{}{}", codec_.framing == Framing::Hadoop ? "Hadoop " : "", codec_.name);
      if (damage.isCutShort)
        throw SqlError(ErrorClass::FailedReadFile, "`{}` is cut short: it ends in the middle of its {} data",
                       file_.path(), name);
      throw SqlError(ErrorClass::FailedReadFile, "`{}` is damaged before byte {}, or is no {} file", file_.path(),
                     filePosition(), name);
    }
  }

  uint64_t filePosition() const override { return plain_->filePosition(); }

 private:
  const File& file_;
  StreamCodec codec_;
  std::unique_ptr<ByteStream> plain_;
};

Framing framingInFile(const File& file, const StreamCodec& codec) {
  if (codec.framing != Framing::Hadoop) return codec.framing;
  constexpr uint64_t kLongestSignature = 16;
  const Buffer start = file.read(0, std::min(file.size(), kLongestSignature));
  if (codec.codec == Codec::Lz4 && start.view().starts_with(kLz4FrameSignature)) return Framing::Own;
  for (const auto& [signature, description] : kForeignFramings) {
    if (!start.view().starts_with(signature)) continue;
    throw SqlError(ErrorClass::FailedReadFile, "`{}` is not in Hadoop's {} format but in {}", file.path(), codec.name,
                   description)
        .withHint("Decompress it first, or compress it with gzip or zstd.");
  }
  return Framing::Hadoop;
}

}  // namespace

StreamCodec codecOfFile(std::string_view path) {
  const std::string name = toLowerAscii(path);
  const auto endsWith = [&](std::string_view ending) { return !ending.empty() && name.ends_with(ending); };
  const auto* known = std::ranges::find_if(kKnownCodecs, [&](const KnownCodec& candidate) {
    return endsWith(candidate.codec.fileEnding) || endsWith(candidate.otherEnding);
  });
  const bool isCompressed = known != std::end(kKnownCodecs);
  if (endsWith(".tgz") || (isCompressed ? name.substr(0, name.rfind('.')) : name).ends_with(".tar")) {
    throw SqlError(ErrorClass::FailedReadFile, "`{}` is a tar archive, which cannot be read as a table", path)
        .withHint("Unpack it first.");
  }
  if (isCompressed) return known->codec;
  for (const std::string_view ending : {".zip", ".7z", ".rar", ".sz", ".snz"}) {
    if (!endsWith(ending)) continue;
    throw SqlError(ErrorClass::UnsupportedFeature, "`{}` is compressed as {}, which is not supported", path,
                   ending.substr(1))
        .withHint("Decompress it first, or compress it with gzip or zstd.");
  }
  return {};
}

StreamCodec codecNamed(std::string_view name) {
  const std::string_view shortName = trimSpaces(name.substr(name.rfind('.') + 1));
  const auto isMeant = [&](std::string_view candidate) { return equalsIgnoreCase(candidate, shortName); };
  std::vector<std::string> names;
  for (const KnownCodec& known : kKnownCodecs) {
    if (isMeant(known.codec.name) || std::ranges::any_of(splitText(known.aliases, '|'), isMeant)) return known.codec;
    names.emplace_back(known.codec.name);
  }
  throw SqlError(ErrorClass::UnsupportedFeature, "the compression codec `{}` is not supported", name)
      .withHint(fmt::format("For text it can be {}, or Hadoop's class for one of them.", joinText(names, ", ")));
}

std::unique_ptr<ByteStream> openStream(const File& file, const StreamCodec& codec) {
  if (codec.isNone()) return openRange(file, 0, file.size());
  StreamCodec actual = codec;
  actual.framing = framingInFile(file, codec);
  return std::make_unique<CompressedFileStream>(file, actual);
}

Buffer decompressStream(std::string_view bytes, const StreamCodec& codec, size_t limit) {
  constexpr size_t kUsualRatio = 4;
  try {
    std::optional<Buffer> plain = readToEnd(*decompressing(openBytes(bytes), codec), kUsualRatio * bytes.size(), limit);
    if (!plain) throw SqlError("it holds more than {} MB", limit >> 20);
    return std::move(*plain);
  } catch (const DamagedFraming&) {
    throw SqlError(ErrorClass::FailedReadFile, "it cannot be decompressed as {}", codec.name);
  }
}

CompressedOutput::CompressedOutput(File& file, const StreamCodec& codec) : file_(file), codec_(codec) {
  if (codec.framing == Framing::Lzop) file_.append(lzopHeader());
}

Buffer CompressedOutput::compress(std::string_view part) const {
  if (codec_.framing == Framing::Hadoop) return compressHadoopBlocks(codec_.codec, part);
  if (codec_.framing == Framing::Lzop) return compressLzopBlocks(part);
  return part.empty() ? Buffer(0) : compressBlock(codec_.codec, part);
}

void CompressedOutput::append(std::string_view compressedPart, std::shared_ptr<const void> owner) {
  file_.append(compressedPart, std::move(owner));
  isEmpty_ = isEmpty_ && compressedPart.empty();
}

void CompressedOutput::finish() {
  if (codec_.framing == Framing::Lzop) file_.append(std::string(kLzopEnd));
  // Even with no contents, a file needs a frame to be valid.
  if (codec_.framing == Framing::Own && isEmpty_) file_.append(std::string(compressBlock(codec_.codec, "").view()));
  file_.finish();
}

}  // namespace osmia::engine
