#include <gtest/gtest.h>

#include <random>

#include "storage/formats/avro/binary.h"
#include "storage/formats/avro/container.h"
#include "tests/support/format_probe.h"
#include "tests/support/sample_vectors.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

using testing::IsSubstring;

class AvroTest : public testing::Test {
 protected:
  std::string write(const FormatSpec& spec, const Schema& schema, const Batch& rows) const {
    const auto file = FileSystem::local().create(folder_.path() + "/written");
    const auto writer = makeFileFormat(spec, context_.statement)->write(*file, schema, context_.statement);
    writer->encode(rows)();
    writer->finish();
    return file->path();
  }

  /// A file of one column `v`, and of one block with these bytes.
  std::string craft(std::string_view type, size_t rowCount, std::string_view rows) const {
    const avro::Header header = avro::makeHeader(
        {{avro::kSchemaKey,
          fmt::format(R"({{"type":"record","name":"r","fields":[{{"name":"v","type":{}}}]}})", type)}});
    std::string bytes = avro::encodeHeader(header);
    avro::appendBlock(bytes, rowCount, rows, header);
    return folder_.write("crafted", bytes);
  }

  /// The rows, or the error.
  std::string read(const std::string& path, const Schema& schema = {}) const {
    try {
      return probeFile(path, {.name = "avro", .isSparkSource = true}, schema, context_.statement);
    } catch (const SqlError& error) {
      return error.what();
    }
  }

  static std::string bytesOf(const std::string& path) {
    return std::string(FileSystem::local().open(path)->readAll().view());
  }

  TestContext context_;
  ScratchFolder folder_;
  const Schema absentColumn_{{"absent", TypeKind::Int}};
};

TEST_F(AvroTest, ReadsBackEveryTypeWithEveryCodec) {
  Schema schema{{"nothing", TypeKind::Null}};
  for (const Type& type : sampleTypes()) {
    if (type.toString().find("map<int") == std::string::npos)
      schema.push_back({fmt::format("c{}", schema.size()), type});
  }
  Batch rows{.rowCount = 2100};
  for (const Field& field : schema)
    rows.columns.push_back(SampleVectors({.percentNull = 20}).make(field.type, rows.rowCount));

  for (const char* codec : {"uncompressed", "snappy", "deflate", "zstandard", "bzip2", "xz"}) {
    const FormatSpec spec{.name = "avro", .options = {{"compression", codec}}, .isSparkSource = true};
    const std::vector<FileInfo> files{*FileSystem::local().info(write(spec, schema, rows))};
    const auto format = makeFileFormat(spec, context_.statement);
    // Every other column is skipped, by turns.
    for (const size_t first : {0, 1}) {
      ScanRequest request;
      for (size_t column = first; column < schema.size(); column += 2) request.columns.push_back(column);
      size_t done = 0;
      const auto source = format->read(files, schema, request, context_.statement);
      while (const auto morsel = source->next()) {
        while (const std::optional<Batch> batch = readBatch(*morsel, request.columns.size())) {
          for (size_t i = 0; i < request.columns.size(); ++i) {
            ASSERT_EQ(firstDifference(*rows.columns[request.columns[i]], done, *batch->columns[i]), std::nullopt)
                << codec << " " << schema[request.columns[i]].type.toString();
          }
          done += batch->rowCount;
        }
      }
      EXPECT_EQ(done, rows.rowCount);
    }
  }
}

TEST_F(AvroTest, GivesEachBlockToOnePartWhereverItsMarkerLies) {
  // The second marker goes from before the end of the first part, of 4 MB, to after it.
  const avro::Header header = avro::makeHeader(
      {{avro::kSchemaKey,
        R"({"type":"record","name":"r","fields":[{"name":"v","type":"string"},{"name":"n","type":"int"}]})"}});
  for (size_t shortfall = 20; shortfall < 48; ++shortfall) {
    std::string bytes = avro::encodeHeader(header);
    for (const int n : {1, 2, 3}) {
      std::string row;
      avro::writeBytes(row, std::string(n == 1 ? (size_t{4} << 20) - shortfall : 1, 'x'));
      avro::writeLong(row, n);
      avro::appendBlock(bytes, 1, row, header);
    }
    ASSERT_EQ(read(folder_.write("large", bytes), {{"n", TypeKind::Int}}), "1|\n2|\n3|\n") << shortfall;
  }
}

TEST_F(AvroTest, ReadsArraysInRunsOfBothForms) {
  using namespace std::string_view_literals;
  // A run of -2 elements in 2 bytes, and a run of 1.
  const std::string path = craft(R"({"type":"array","items":"int"})", 1, "\3\4\2\4\2\6\0"sv);
  EXPECT_EQ(read(path), "[1,2,3]|\n");
  EXPECT_EQ(read(path, absentColumn_), "NULL|\n");
}

TEST_F(AvroTest, RefusesWhatIsPastItsLimits) {
  std::string countless;
  avro::writeLong(countless, INT64_MAX);
  countless += '\0';
  const std::string nulls = craft(R"({"type":"array","items":"null"})", 1, countless);
  EXPECT_PRED_FORMAT2(IsSubstring, "more than 16777216 elements", read(nulls));
  EXPECT_EQ(read(nulls, absentColumn_), "NULL|\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "nested more than 2000 deep", read(craft(R"("r")", 1, ""), absentColumn_));
  EXPECT_PRED_FORMAT2(IsSubstring, "more than 2147483647 rows", read(craft(R"("null")", size_t{1} << 40, "")));

  std::string deep = R"("int")";
  for (int level = 0; level < 300; ++level) deep = fmt::format(R"({{"type":"array","items":{}}})", deep);
  EXPECT_PRED_FORMAT2(IsSubstring, "nested more than 200 deep", read(craft(deep, 0, "")));

  std::string doubling = R"({"type":"record","name":"t0","fields":[]})";
  for (int level = 1; level < 60; ++level) {
    doubling = fmt::format(
        R"({{"type":"record","name":"t{}","fields":[{{"name":"a","type":{}}},{{"name":"b","type":"t{}"}}]}})", level,
        doubling, level - 1);
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "more than 100000 fields", read(craft(doubling, 1, "")));
  EXPECT_EQ(read(craft(doubling, 1, ""), absentColumn_), "NULL|\n");
}

TEST_F(AvroTest, NamesThePlaceOfDamage) {
  EXPECT_PRED_FORMAT2(IsSubstring, "/text`: it is not an Avro container file",
                      read(folder_.write("text", "id,name\n")));
  EXPECT_PRED_FORMAT2(IsSubstring, "/crafted`: in `v`: a value is cut short", read(craft(R"("string")", 1, "\x10x")));
  EXPECT_PRED_FORMAT2(IsSubstring, "holds more than its rows", read(craft(R"("int")", 1, "\2\2")));
  EXPECT_PRED_FORMAT2(IsSubstring, "the type `Int` is not defined", read(craft(R"("Int")", 0, "")));

  const std::string whole = bytesOf("tests/sql/data/avro/codecs/snappy.avro");
  const size_t headerSize = whole.find("a fixed marker..") + kSyncMarkerSize;
  for (size_t size = 1; size < whole.size(); ++size) {
    // A file that ends with its header is whole, and has no rows.
    if (size == headerSize) continue;
    ASSERT_PRED_FORMAT2(IsSubstring, "/cut`: ", read(folder_.write("cut", whole.substr(0, size))));
  }
  for (size_t at = headerSize; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 4;
    ASSERT_PRED_FORMAT2(IsSubstring, fmt::format("the block at byte {} of", headerSize),
                        read(folder_.write("flipped", flipped)));
  }
}

TEST_F(AvroTest, SurvivesDamageAnywhere) {
  std::mt19937 random(1);
  size_t refused = 0;
  for (const char* name : {"odd", "users/old", "codecs/deflate", "codecs/bzip2", "codecs/xz", "codecs/zstandard"}) {
    const std::string bytes = bytesOf(fmt::format("tests/sql/data/avro/{}.avro", name));
    for (int round = 0; round < 300; ++round) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(random());
      const std::string result = read(folder_.write("damaged", damaged));
      if (result.ends_with('\n')) continue;
      EXPECT_PRED_FORMAT2(IsSubstring, "/damaged`: ", result);
      ++refused;
    }
  }
  EXPECT_GT(refused, 900);
}

}  // namespace
}  // namespace osmia::engine
