#include "storage/formats/text/text_files.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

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

/// Takes all parts, and splits each as far as it goes, before it reads any. It reads the last first.
std::vector<TextChunk> readBackwards(TextFiles& files, size_t* partCount = nullptr) {
  std::vector<std::unique_ptr<TextPart>> parts;
  while (std::unique_ptr<TextPart> part = files.nextPart()) {
    for (; part; part = parts.back()->splitOffRest()) parts.push_back(std::move(part));
  }
  if (partCount != nullptr) *partCount = parts.size();
  std::vector<TextChunk> chunks;
  for (; !parts.empty(); parts.pop_back()) {
    auto at = chunks.begin();
    while (std::optional<TextChunk> chunk = parts.back()->next()) at = chunks.insert(at, std::move(*chunk)) + 1;
  }
  return chunks;
}

std::string joined(const std::vector<TextChunk>& chunks) {
  std::string text;
  for (const TextChunk& chunk : chunks) text += chunk.text.view();
  return text;
}

bool hasUnclosedQuote(std::string_view lines, const Dialect& dialect) {
  ShelterFinder finder(lines, dialect);
  for (Shelter shelter = finder.next(); shelter.begin != std::string_view::npos; shelter = finder.next()) {
    if (shelter.fault == Shelter::Fault::Unclosed) return true;
  }
  return false;
}

class TextFilesTest : public testing::Test {
 protected:
  std::string read(const std::string& path, const LineOptions& options) {
    TextFiles files(dataFilesUnder(path), options, context_.statement, TextFiles::Purpose::Scan);
    std::string text;
    while (const std::unique_ptr<TextPart> part = files.nextPart()) {
      while (const std::optional<TextChunk> chunk = part->next()) text += chunk->text.view();
    }
    TextFiles again(dataFilesUnder(path), options, manyThreads_.statement, TextFiles::Purpose::Inference);
    EXPECT_EQ(joined(readBackwards(again)), text);
    return text;
  }

  TestContext context_;
  TestContext manyThreads_{Settings{{"osmia.threads", "8"}}};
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

TEST_F(TextFilesTest, DealsOutPartsWithoutOpeningAFile) {
  const std::vector<FileInfo> missing = {{.path = folder_.path() + "/plain", .size = 1000},
                                         {.path = folder_.path() + "/packed.gz", .size = 1000}};
  TextFiles files(missing, {.headerLines = 1, .morselSize = 100}, context_.statement, TextFiles::Purpose::Scan);
  size_t count = 0;
  for (; const std::unique_ptr<TextPart> part = files.nextPart(); ++count) EXPECT_THROW(part->next(), SqlError);
  EXPECT_GT(count, 10);
}

TEST_F(TextFilesTest, SplitsFilesThatAreOnlyReadFromTheirStart) {
  const std::string text = numberedLines(1, 2000, "\n");
  const LineOptions options{.chunkSize = 200, .morselSize = 2000};
  for (const std::string& path : {folder_.write("packed.gz", compressed(Codec::Gzip, text)),
                                  folder_.write("marked", encoded("\uFEFF" + text, "UTF-16LE"))}) {
    TextFiles split(dataFilesUnder(path), options, manyThreads_.statement, TextFiles::Purpose::Scan);
    size_t partCount = 0;
    EXPECT_EQ(joined(readBackwards(split, &partCount)), text);
    EXPECT_GT(partCount, text.size() / options.morselSize);

    std::mutex mutex;
    std::vector<TextChunk> chunks;
    TextFiles(dataFilesUnder(path), options, manyThreads_.statement, TextFiles::Purpose::Inference)
        .forEachChunk([&](const TextChunk& chunk) {
          const std::lock_guard lock(mutex);
          chunks.push_back(chunk);
        });
    std::ranges::sort(chunks, {}, &TextChunk::offset);
    EXPECT_EQ(joined(chunks), text);
  }
}

TEST_F(TextFilesTest, CutsQuotedTextOnlyBetweenRecords) {
  const std::vector<std::vector<std::string_view>> alphabets = {
      {"a", "bc", ",", ",", "\n", "\r\n", "\r", "\"", "\"\"", ",\"", "\",", "\\", " ", "#"},
      // No quote follows an ordinary character, so none tells by itself whether it opens or closes.
      {"\n", "\n", "a,\n", ",", ",\",", "\n\"\n"},
      {"abc\n", "abc\n", "abc\n", "abc\n", "abc\n", "abc\n", "abc\n", "abc\n", "abc\n", "abc\n", "\"\n"}};
  const TestContext oneThread(Settings{{"osmia.threads", "1"}});
  std::mt19937 random(1);
  for (size_t round = 0; round < 360; ++round) {
    const auto dialect = std::make_shared<Dialect>(Dialect{.separator = ",", .quote = '"', .hasHeader = true});
    if (random() % 2 == 0) dialect->escape = '\\';
    if (random() % 4 == 0) dialect->comment = '#';
    const std::vector<std::string_view>& alphabet = alphabets[round % alphabets.size()];
    std::string text = "id,name\n";
    while (text.size() < 1000) text += alphabet[random() % alphabet.size()];
    const std::vector<FileInfo> file = dataFilesUnder(folder_.write("quoted", text));
    const LineOptions options{.dialectOf = [&](std::string_view) { return dialect; },
                              .chunkSize = 1 + random() % 40,
                              .morselSize = 8 + random() % 800};
    TextFiles streamed(file, options, oneThread.statement, TextFiles::Purpose::Scan);
    TextFiles ranged(file, options, manyThreads_.statement, TextFiles::Purpose::Scan);
    const std::vector<TextChunk> chunks = readBackwards(ranged);
    ASSERT_EQ(joined(chunks), joined(readBackwards(streamed))) << round;
    for (const TextChunk& chunk : chunks) {
      ASSERT_EQ(chunk.header.view(), "id,name\n") << round;
      ASSERT_EQ(chunk.startsFile, &chunk == &chunks.front()) << round;
      ASSERT_TRUE(&chunk == &chunks.back() || !hasUnclosedQuote(chunk.text.view(), *dialect)) << round;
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
