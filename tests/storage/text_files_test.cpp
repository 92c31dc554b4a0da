#include "storage/formats/text/text_files.h"

#include <gtest/gtest.h>

#include "core/io/compression.h"
#include "core/text/encoding.h"
#include "tests/support/data_files.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

using testing::IsSubstring;

template <typename Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const SqlError& error) {
    return error.what() + (" " + error.hint());
  }
  return "no error";
}

std::string compressed(Codec codec, std::string_view text) { return std::string(compressBlock(codec, text).view()); }

std::string encoded(std::string_view text, std::string_view encoding) {
  std::string bytes;
  EXPECT_EQ(Transcoder(kUtf8, encoding).convertAll(text, bytes), "");
  return bytes;
}

std::string numberedLines(int first, int last, std::string_view lineEnd) {
  std::string text;
  for (int line = first; line <= last; ++line)
    text += fmt::format("行{}{}{}", line, std::string(line % 70, 'x'), lineEnd);
  return text;
}

class TextFilesTest : public testing::Test {
 protected:
  std::string read(const std::string& path, const LineOptions& options) {
    TextFiles files(dataFilesUnder(path), options, context_.statement, TextFiles::Purpose::Scan);
    std::string text;
    while (const TextFiles::Part part = files.nextPart()) {
      while (const std::optional<TextChunk> chunk = part()) text += chunk->text.view();
    }
    return text;
  }

  TestContext context_;
  ScratchFolder folder_;
};

TEST_F(TextFilesTest, GivesTheSameLinesWhereverChunksAndRangesAreCut) {
  for (const std::string_view lineEnd : {"\n", "\r\n", "\r"}) {
    const std::string text = "\xEF\xBB\xBF" + numberedLines(1, 199, lineEnd) + numberedLines(200, 200, "");
    const std::string halves = compressed(Codec::Gzip, text.substr(0, 999)) + compressed(Codec::Gzip, text.substr(999));
    for (const std::string& path :
         {folder_.write("plain", text), folder_.write("two.gz", halves),
          folder_.write("one.zst", compressed(Codec::Zstd, text)), folder_.write("wide", encoded(text, "UTF-16LE"))}) {
      for (size_t size = 1; size < 300; size += 13) {
        LineOptions options{.chunkSize = size, .morselSize = 3 * size};
        ASSERT_EQ(read(path, options), numberedLines(1, 200, "\n")) << path << size;
        options.headerLines = 7;
        ASSERT_EQ(read(path, options), numberedLines(8, 200, "\n")) << path << size;
        options.footerLines = 3;
        ASSERT_EQ(read(path, options), numberedLines(8, 197, "\n")) << path << size;
      }
    }
  }
}

TEST_F(TextFilesTest, SkipsAHeaderOrFooterThatIsLongerThanTheFile) {
  const std::string path = folder_.write("short", "a\nb\n");
  EXPECT_EQ(read(path, {.headerLines = 5}), "");
  EXPECT_EQ(read(path, {.footerLines = 5}), "");
}

TEST_F(TextFilesTest, ReplacesAndCountsInvalidBytesOnRequest) {
  const std::string before = numberedLines(1, 150, "\n");
  const std::string after = "\n\uFFFD" + numberedLines(1, 99, "\n");
  const std::string expected = before + "a\uFFFD" + after + "\uFFFD\n";
  const std::string lone("\0\xDC", 2);
  const std::pair<const char*, std::string> files[] = {
      {"UTF-8", before + "a\xFF" + after + "\xE5\x8C"},
      {"GB18030", encoded(before, "GB18030") + "a\xFF" + encoded(after, "GB18030") + "\xB1"},
      {"UTF-16LE", encoded(before + "a", "UTF-16LE") + lone + encoded(after, "UTF-16LE") + "x"}};
  for (const auto& [encoding, bytes] : files) {
    const std::string path = folder_.write(encoding, bytes);
    LineOptions options{.encoding = encoding, .chunkSize = 100, .morselSize = 400};
    EXPECT_PRED_FORMAT2(IsSubstring, "replaceInvalidBytes", errorOf([&] { read(path, options); }));
    options.replacesInvalidBytes = true;
    EXPECT_EQ(read(path, options), expected);
    EXPECT_EQ(
        context_.statement.warnings().back(),
        "line 151 of `" + path + "` is not valid in its encoding; the stray bytes are read as U+FFFD (2 replaced).");
  }
  EXPECT_EQ(context_.statement.warnings().size(), 3);
}

TEST_F(TextFilesTest, NamesTheTrueLineOfInvalidText) {
  const std::string text = numberedLines(1, 150, "\r\n") + "a\xFF\r\n" + numberedLines(1, 9, "\r\n");
  const std::string gbk = encoded(numberedLines(1, 150, "\r\n"), "GBK") + "a\xFF\r\n";
  const LineOptions options{.headerLines = 2, .chunkSize = 100, .morselSize = 400};
  for (const std::string& path : {folder_.write("bad", text), folder_.write("bad.gz", compressed(Codec::Gzip, text))}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "line 151 of `" + path, errorOf([&] { read(path, options); }));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "line 151 of",
                      errorOf([&] { read(folder_.write("gbk", gbk), {.encoding = "GBK"}); }));
  const std::string unmarked = folder_.write("unmarked", encoded("id,name\n", "UTF-16LE"));
  EXPECT_PRED_FORMAT2(IsSubstring, "UTF-16LE", errorOf([&] { read(unmarked, {}); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "UTF-16LE", errorOf([&] { read(unmarked, {.encoding = "UTF-16"}); }));
}

TEST_F(TextFilesTest, ListsFoldersAndGlobs) {
  for (const char* name : {"a/1", "a/_SUCCESS", "a/.1.crc", "a/deep/2", "b/3", "c/4", "_tmp/5"}) {
    folder_.write(name, std::string(1, std::string_view(name).back()));
  }
  EXPECT_EQ(read(folder_.path(), {}), "1\n2\n3\n4\n");
  EXPECT_EQ(read(folder_.path() + "/{c,[ab]}/?", {}), "1\n3\n4\n");
  EXPECT_EQ(read(folder_.path() + "/{*,a}", {}), "1\n2\n3\n4\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "/x*", errorOf([&] { read(folder_.path() + "/x*", {}); }));
}

TEST(Encoding, DecodesScripts) {
  EXPECT_EQ(decodeScript("\xEF\xBB\xBFselect\r\n'北'\r", "", "a.sql"), "select\n'北'\n");
  EXPECT_EQ(decodeScript(encoded("\uFEFF'北'", "UTF-16BE"), "", "a.sql"), "'北'");
  EXPECT_EQ(decodeScript(encoded("'北'", "GBK"), "gbk", "a.sql"), "'北'");
  EXPECT_PRED_FORMAT2(IsSubstring, "line 2 of `a.sql`", errorOf([] { decodeScript("a\n\xB1\xB1", "", "a.sql"); }));
}

}  // namespace
}  // namespace osmia::engine
