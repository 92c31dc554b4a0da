#include <gtest/gtest.h>

#include <random>

#include "storage/formats/text/text_files.h"
#include "tests/support/format_probe.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

class SequenceFileTest : public testing::Test {
 protected:
  static constexpr const char* kStyles[] = {"plain", "bytes", "records", "blocks.snappy"};

  static std::string pathOf(const char* style) { return fmt::format("tests/sql/data/sequence/styles/{}", style); }
  static std::string bytesOf(const char* style) {
    return std::string(FileSystem::local().open(pathOf(style))->readAll().view());
  }

  /// The lines, or the error.
  std::string read(const std::string& path, size_t rangeSize) const {
    const LineOptions options{.isSequenceFile = true, .chunkSize = 1 + rangeSize / 3, .morselSize = rangeSize};
    try {
      TextFiles files({*FileSystem::local().info(path)}, options, context_.statement, TextFiles::Purpose::Scan);
      std::string text;
      while (const std::unique_ptr<TextPart> part = files.nextPart()) {
        while (const std::optional<TextChunk> chunk = part->next()) text += chunk->text.view();
      }
      return text;
    } catch (const SqlError& error) {
      return error.what();
    }
  }

  TestContext context_;
  ScratchFolder folder_;
};

TEST_F(SequenceFileTest, GivesEachRecordOnceWhereverRangesAreCut) {
  std::string lines;
  for (int n = 0; n < 30; ++n) lines += fmt::format("{0}\1line {0}\n", n);
  for (const char* style : kStyles) {
    for (size_t size = 1; size < 10'000; size += 1 + size / 20)
      ASSERT_EQ(read(pathOf(style), size), lines) << style << size;
  }
  EXPECT_EQ(read(folder_.write("empty", ""), 100), "");
}

TEST_F(SequenceFileTest, NoticesADamagedMarkerInAnyRange) {
  for (const char* style : kStyles) {
    std::string bytes = bytesOf(style);
    bytes[bytes.rfind("\xFF\xFF\xFF\xFF") + 9] ^= 1;
    const std::string path = folder_.write("damaged", bytes);
    for (size_t size = 1; size < 2000; size += 37) {
      ASSERT_PRED_FORMAT2(testing::IsSubstring, "/damaged`: its sync marker is damaged", read(path, size));
    }
  }
}

TEST_F(SequenceFileTest, SurvivesDamageAnywhere) {
  std::mt19937 random(1);
  size_t refused = 0;
  for (const char* style : kStyles) {
    const std::string bytes = bytesOf(style);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "cut short",
                        read(folder_.write("cut", bytes.substr(0, bytes.size() - 1)), 9999));
    for (int round = 0; round < 300; ++round) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(random());
      try {
        probeFile(folder_.write("damaged", damaged), {.name = "sequencefile"},
                  {{"n", TypeKind::Int}, {"line", TypeKind::String}}, context_.statement);
      } catch (const SqlError& error) {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, "/damaged`", error.what());
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 400);
}

}  // namespace
}  // namespace osmia::engine
