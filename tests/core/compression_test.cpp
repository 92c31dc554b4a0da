#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "core/io/compressed_stream.h"
#include "core/io/decoder.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

using namespace std::string_literals;
using enum Codec;
using testing::IsSubstring;

/// Runs of random bytes and repeats of earlier ones, with lengths and distances of every magnitude.
std::string repetitiveBytes(size_t size, uint32_t seed = 1) {
  std::mt19937 random(seed);
  const auto upToBits = [&](uint32_t bits) { return 1 + random() % (size_t{2} << random() % bits); };
  std::string bytes;
  while (bytes.size() < size) {
    for (size_t left = upToBits(9); left > 0; --left) bytes += static_cast<char>(random());
    const size_t distance = std::min(upToBits(16), bytes.size());
    for (size_t left = upToBits(10); left > 0; --left) bytes += bytes[bytes.size() - distance];
  }
  return bytes.substr(0, size);
}

TEST(Compression, BlocksComeBackOnlyWhereTheyFit) {
  for (const Codec codec : {None, Gzip, Deflate, RawDeflate, Zstd, Lz4, Snappy, Lzo, Brotli, Bzip2, Xz}) {
    for (const size_t size : {0, 1, 5, 100'000}) {
      SCOPED_TRACE(fmt::format("codec {}, {} bytes", static_cast<int>(codec), size));
      const std::string text = repetitiveBytes(size);
      const Buffer block = compressBlock(codec, text);
      std::string out(size + 9, '?');
      EXPECT_FALSE(decompressBlock(codec, block.view(), out.data(), size + 1));
      EXPECT_TRUE(size == 0 || !decompressBounded(codec, block.view(), out.data(), size - 1));
      EXPECT_EQ(decompressBounded(codec, block.view(), out.data(), out.size()), size);
      ASSERT_TRUE(decompressBlock(codec, block.view(), out.data(), size));
      EXPECT_EQ(out.substr(0, size), text);
      EXPECT_TRUE(size == 0 || !decompressBlock(codec, block.view().substr(0, block.size() - 1), out.data(), size));
    }
  }
}

TEST(Compression, GzipAndZlibFramesMayArriveInPiecesOfAnySize) {
  const std::string text = repetitiveBytes(70'000);
  std::string withFields(compressBlock(Gzip, text).view());
  withFields[3] = 0x1C;  // An extra field, a name and a comment follow the header's ten bytes.
  withFields.insert(10, "\3\0abclog.txt\0a comment\0"s);
  const std::string frames = withFields + std::string(compressBlock(Deflate, text).view()) +
                             std::string(compressBlock(Gzip, "").view()) + withFields;

  for (const size_t pieceSize : {1, 2, 3, 7, 11, 4096, 1 << 20}) {
    const std::unique_ptr<Decoder> decoder = makeDecoder(Gzip);
    std::string decoded;
    std::string room(pieceSize + 15, ' ');
    std::string_view piece;
    for (size_t at = 0; at < frames.size() || !piece.empty() || decoder->isInsideFrame();) {
      const bool isAtEnd = piece.empty() && at >= frames.size();
      if (piece.empty() && !isAtEnd)
        piece = std::string_view(frames).substr(std::exchange(at, at + pieceSize), pieceSize);
      const std::optional<size_t> written = decoder->decode(piece, room.data(), room.size());
      ASSERT_TRUE(written && (*written > 0 || !isAtEnd || !decoder->isInsideFrame())) << pieceSize;
      decoded.append(room, 0, *written);
    }
    EXPECT_TRUE(decoded == text + text + text) << pieceSize;
  }
}

TEST(Compression, LzoReadsTheInstructionsThatItNeverWrites) {
  // Two literals, then 2 bytes from 2 back.
  std::string out(4000, '?');
  ASSERT_EQ(decompressBounded(Lzo, "\x13xy\x04\0\x11\0\0"s, out.data(), out.size()), 4);
  EXPECT_EQ(out.substr(0, 4), "xyxy");
  // A run of 3 + 15 + 8 * 255 + 2 literals, then 3 bytes from 2050 back.
  const std::string run = repetitiveBytes(2060);
  ASSERT_EQ(decompressBounded(Lzo, std::string(9, '\0') + "\2" + run + "\x04\0\x11\0\0"s, out.data(), out.size()),
            2063);
  EXPECT_EQ(out.substr(0, 2063), run + run.substr(10, 3));
}

TEST(Compression, LzoStaysInsideItsOutputWhateverTheDamage) {
  std::mt19937 random(7);
  for (uint32_t seed = 0; seed < 2000; ++seed) {
    const std::string text = repetitiveBytes(seed, seed);
    std::string block(compressBlock(Lzo, text).view());
    std::string out(text.size() + 32, '?');
    ASSERT_TRUE(decompressBlock(Lzo, block, out.data(), text.size()));
    ASSERT_EQ(out, text + std::string(32, '?'));
    block[random() % block.size()] = static_cast<char>(random());
    ASSERT_LE(decompressBounded(Lzo, block, out.data(), text.size()).value_or(0), text.size());
    ASSERT_EQ(out.substr(text.size()), std::string(32, '?'));
  }
}

class CompressedStreamTest : public testing::Test {
 protected:
  static constexpr const char* kNames[] = {"gzip", "deflate", "zstd", "bzip2", "xz", "snappy", "lz4", "lzo", "lzop"};

  static std::string pack(const StreamCodec& codec, const std::vector<std::string>& parts) {
    const std::unique_ptr<File> file = FileSystem::local().createScratch();
    CompressedOutput output(*file, codec);
    for (const std::string& part : parts) {
      const Buffer block = output.compress(part);
      output.append(block.view(), block.owner());
    }
    output.finish();
    return std::string(file->readAll().view());
  }

  /// The contents, or the error.
  std::string unpack(std::string_view ending, std::string_view bytes) const {
    const std::string path = folder_.write(fmt::format("part{}", ending), bytes);
    try {
      const std::unique_ptr<File> file = FileSystem::local().open(path);
      return std::string(readToEnd(*openStream(*file, codecOfFile(path)), 0, SIZE_MAX / 4).value_or(Buffer()).view());
    } catch (const SqlError& error) {
      return error.what();
    }
  }

  ScratchFolder folder_;
};

TEST_F(CompressedStreamTest, ReadsPartsAndJoinedFiles) {
  const std::string large = repetitiveBytes(300'000);
  for (const char* name : kNames) {
    const StreamCodec codec = codecNamed(name);
    const std::string empty = pack(codec, {});
    EXPECT_EQ(unpack(codec.fileEnding, empty), "") << name;
    const std::string joined = pack(codec, {"a", "", large}) + empty + pack(codec, {"z"});
    EXPECT_TRUE(unpack(codec.fileEnding, joined) == "a" + large + "z") << name;
    EXPECT_TRUE(decompressStream(joined, codec, large.size() + 2).view() == "a" + large + "z") << name;
    EXPECT_THROW(decompressStream(joined, codec, large.size() + 1), SqlError) << name;
  }
}

TEST_F(CompressedStreamTest, NamesAFileThatIsCutShortOrDamaged) {
  for (const char* name : kNames) {
    const StreamCodec codec = codecNamed(name);
    const std::string whole = pack(codec, {repetitiveBytes(200)});
    for (size_t size = 1; size < whole.size(); ++size) {
      ASSERT_PRED_FORMAT2(IsSubstring, fmt::format("part{}` is cut short", codec.fileEnding),
                          unpack(codec.fileEnding, whole.substr(0, size)));
    }
    EXPECT_PRED_FORMAT2(IsSubstring, "is damaged", unpack(codec.fileEnding, "this text is not compressed\n"));
  }
  std::string lzop = pack(codecNamed("lzop"), {"stored as it is"});
  lzop[lzop.find("as")] = 'A';
  EXPECT_PRED_FORMAT2(IsSubstring, "is damaged", unpack(".lzo", lzop));
}

TEST_F(CompressedStreamTest, ReadsOrNamesTheFormatsOfOtherPrograms) {
  // A frame of the lz4 program, with one block that is stored as it is.
  EXPECT_EQ(unpack(".lz4", "\x04\x22\x4D\x18\x60\x40\x82\3\0\0\x80hi\n\0\0\0\0"s), "hi\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "snzip", unpack(".snappy", "\xFF\x06\0\0sNaPpY"s));
  EXPECT_PRED_FORMAT2(IsSubstring, "snappy-java", unpack(".snappy", "\x82SNAPPY\0\0\0\0\1"s));
  EXPECT_PRED_FORMAT2(IsSubstring, "tar archive", unpack(".tar.bz2", "BZh"));
  EXPECT_PRED_FORMAT2(IsSubstring, "compressed as zip", unpack(".zip", "PK"));
}

}  // namespace
}  // namespace osmia::engine
