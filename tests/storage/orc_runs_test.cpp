#include <gtest/gtest.h>

#include "storage/formats/orc/protobuf.h"
#include "storage/formats/orc/run_decoder.h"
#include "storage/formats/orc/run_encoder.h"
#include "tests/support/test_context.h"

namespace osmia::engine::orc {
namespace {

class OrcRunsTest : public testing::Test {
 protected:
  /// The blocks are tiny, so that most runs cross from one to the next.
  StreamReader streamOf(const std::string& plain, Codec codec = Codec::None) {
    const Compression compression{codec, 100};
    file = FileSystem::local().open(folder.write("stream", CompressedStream(plain, compression).bytes()));
    return {*file, {0, file->size()}, compression};
  }

  template <typename T = uint64_t>
  std::vector<T> decode(const std::vector<uint8_t>& bytes, RunVersion version, size_t count) {
    const PodArray<T> values = RunDecoder<T>(streamOf({bytes.begin(), bytes.end()}), version).read(count);
    return {values.begin(), values.end()};
  }

  ScratchFolder folder;
  std::unique_ptr<File> file;
  std::mt19937_64 random{1};
};

using Numbers = std::vector<uint64_t>;

TEST_F(OrcRunsTest, DecodesEachKindOfRun) {
  EXPECT_EQ(decode<uint8_t>({0x00, 9, 0xFE, 1, 2}, RunVersion::V1, 5), (std::vector<uint8_t>{9, 9, 9, 1, 2}));
  EXPECT_EQ(decode({0x01, 0xFE, 10, 0xFF, 0x80, 0x01}, RunVersion::V1, 5), (Numbers{10, 8, 6, 4, 128}));
  EXPECT_EQ(decode({0x09, 0x01, 0x02}, RunVersion::V2, 4), Numbers(4, 258));
  EXPECT_EQ(decode({0x44, 0x02, 0b101'000'11, 0b1'0000000}, RunVersion::V2, 3), (Numbers{5, 0, 7}));
  EXPECT_EQ(decode({0xC2, 0x03, 20, 0x03, 0b11'00'0000}, RunVersion::V2, 4), (Numbers{20, 18, 15, 15}));
  // From the base -3, with the high bits 101 patched into the third value.
  EXPECT_EQ(decode({0x86, 0x02, 0x02, 0x21, 0x83, 0x4F, 0x10, 0b10'101'000}, RunVersion::V2, 3), (Numbers{1, 12, 78}));
  EXPECT_THROW(decode({0x44, 0x02, 0xA3}, RunVersion::V2, 3), SqlError);
}

TEST_F(OrcRunsTest, ReadsBackIntegersOfEveryWidthAndShape) {
  std::vector<int64_t> values{INT64_MIN, INT64_MAX, 0, INT64_MIN};
  for (unsigned bits = 1; bits <= 64; ++bits) {
    const auto next = [&] { return static_cast<int64_t>(random() >> (64 - bits)); };
    for (int i = 0; i < 600; ++i) values.push_back(next());
    for (int i = 0; i < 600; ++i) values.push_back(next() - (int64_t{1} << 50));
    for (int i = 0; i < 1100; ++i) values.push_back(values.back() + (bits % 2 == 0 ? next() : -next()));
    const int64_t step = next();
    for (unsigned i = 0; i < 11 * bits; ++i) values.push_back(values.back() + step);
  }
  for (const RunVersion version : {RunVersion::V1, RunVersion::V2}) {
    std::string bytes;
    encodeIntegers(bytes, values, version, true);
    RunDecoder<uint64_t> decoder(streamOf(bytes, Codec::Snappy), version, true);
    for (size_t done = 0; done < values.size();) {
      const size_t count = std::min<size_t>(random() % 1500, values.size() - done);
      if (random() % 5 == 0) {
        decoder.skip(count);
      } else {
        const PodArray<uint64_t> read = decoder.read(count);
        for (size_t i = 0; i < count; ++i) ASSERT_EQ(static_cast<int64_t>(read[i]), values[done + i]) << done + i;
      }
      done += count;
    }
    EXPECT_THROW(decoder.read(1), SqlError);
  }
}

TEST_F(OrcRunsTest, ReadsManyVarintsAsItReadsOne) {
  Numbers values;
  std::string bytes;
  for (int i = 0; i < 5000; ++i) ByteWriter(bytes).writeVarint(values.emplace_back(random() >> (random() % 64)));
  StreamReader in = streamOf(bytes);
  Numbers read(values.size());
  readVarints(in, 7, read.data());
  readVarints(in, values.size() - 7, read.data() + 7);
  EXPECT_EQ(read, values);
}

}  // namespace
}  // namespace osmia::engine::orc
