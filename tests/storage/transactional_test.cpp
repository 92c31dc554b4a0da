#include <gtest/gtest.h>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "core/vector/vector_builder.h"
#include "storage/table/transactional_scan.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

class TransactionalTest : public testing::Test {
 protected:
  struct Event {
    int64_t originalWriteId;
    int64_t rowNumber;
    int64_t currentWriteId;
    /// Nothing for a delete.
    std::optional<int32_t> value = std::nullopt;
    int32_t bucket = 0;
    int32_t statement = 0;
  };

  TransactionalFiles choose(const ValidWriteIds& validIds) const {
    FolderSnapshot folders(FileSystem::local());
    folders.enter(folder.path());
    return chooseTransactionalFiles({*folders.info(folder.path())}, Transactional::Full, validIds, folders);
  }

  void addFolders(std::initializer_list<std::string> names) const {
    for (const std::string& name : names) folder.write(name + "/bucket_00000", "");
  }

  std::string chosenFolders(const ValidWriteIds& validIds = {}) const {
    std::vector<std::string> names;
    const TransactionalFiles chosen = choose(validIds);
    for (const auto* group : {&chosen.inserts, &chosen.deletes}) {
      for (const WrittenFiles& written : *group) {
        for (const FileInfo& file : written.files)
          names.emplace_back(splitText(pathBelow(folder.path(), file.path), '/')[0]);
      }
    }
    return joinText(names, " ");
  }

  std::string write(const std::string& name, const Schema& columns, const Batch& rows) const {
    const auto file = FileSystem::local().create(folder.write(name, ""));
    const auto writer = makeFileFormat(format, context.statement)->write(*file, columns, context.statement);
    writer->encode(rows)();
    writer->finish();
    return file->path();
  }

  void writePlain(const std::string& name, const std::vector<int32_t>& values) const {
    VectorBuilder column(TypeKind::Int);
    for (const int32_t value : values) column.append(value);
    write(name, schema, {{column.finish()}, values.size()});
  }

  std::string writeEvents(const std::string& name, const std::vector<Event>& events) const {
    using enum TypeKind;
    const Type type = Type::structOf({{"operation", Int},
                                      {"originalTransaction", BigInt},
                                      {"bucket", Int},
                                      {"rowId", BigInt},
                                      {"currentTransaction", BigInt},
                                      {"row", Type::structOf(schema)}});
    VectorBuilder rows(type);
    for (const Event& event : events) {
      rows.child(0).appendInteger(event.value ? 0 : 2);
      rows.child(1).appendInteger(event.originalWriteId);
      rows.child(2).appendInteger(1 << 29 | event.bucket << 16 | event.statement);
      rows.child(3).appendInteger(event.rowNumber);
      rows.child(4).appendInteger(event.currentWriteId);
      if (event.value) {
        rows.child(5).child(0).appendInteger(*event.value);
        rows.child(5).closeStruct();
      } else {
        rows.child(5).appendNull();
      }
      rows.closeStruct();
    }
    return write(name, type.fields(), {rows.finish()->children(), events.size()});
  }

  std::vector<int32_t> read(const ValidWriteIds& validIds = {}, const ColumnRange& range = {}) const {
    const auto filter = std::make_shared<ScanFilter>();
    filter->narrow(0, range);
    const auto source =
        scanTransactionalFiles(choose(validIds), validIds, format, schema, {{0}, filter}, context.statement);
    std::vector<int32_t> values;
    while (const auto morsel = source->next()) {
      while (const auto batch = readBatch(*morsel, 1)) {
        for (size_t row = 0; row < batch->rowCount; ++row) values.push_back(batch->columns[0]->at<int32_t>(row));
      }
    }
    return values;
  }

  using Values = std::vector<int32_t>;

  TestContext context;
  ScratchFolder folder;
  const FormatSpec format{"orc", {{"orc.row.index.stride", "2"}}};
  const Schema schema{{"x", TypeKind::Int}};
};

TEST_F(TransactionalTest, TakesTheNewestBaseAndTheWidestDeltasAfterIt) {
  addFolders({"old", "base_2", "base_4", "delta_3_3_0", "delta_5_5_0", "delete_delta_6_6_0", "delta_5_7",
              "delete_delta_5_7", "delta_8_8_0", "delta_8_8_1", "delete_delta_8_8_1", "delta_9_9", "delta_9_9_0",
              "delta_10_11_v20", "delta_10_11_v21", "_tmp"});
  EXPECT_EQ(chosenFolders(),
            "base_4 delta_5_7 delta_8_8_0 delta_8_8_1 delta_9_9 delta_10_11_v21 delete_delta_5_7 delete_delta_8_8_1");
  EXPECT_EQ(chosenFolders({.highWaterMark = 3}), "base_2 delta_3_3_0");
  EXPECT_EQ(chosenFolders({.highWaterMark = 1}), "old");
  EXPECT_EQ(chosenFolders({.open = {8}, .aborted = {4, 5, 6, 7}, .openOrAbortedTransactions = {21}}),
            "base_2 delta_3_3_0 delta_9_9 delta_10_11_v20");
}

TEST_F(TransactionalTest, UsesACompactedBaseOnlyIfNoWriteInItIsOpen) {
  addFolders({"base_1", "delta_2_2_0", "delta_3_3_0", "base_3"});
  EXPECT_EQ(chosenFolders({.open = {2}}), "base_3");
  folder.write("base_3/_metadata_acid", R"({"thisFileVersion":"0","dataFormat":"compacted"})");
  EXPECT_EQ(chosenFolders({.open = {2}}), "base_1 delta_3_3_0");
  EXPECT_EQ(chosenFolders({.aborted = {3}}), "base_3");
  FileSystem::local().remove(folder.path() + "/base_1");
  EXPECT_THROW(chosenFolders({.open = {2}}), SqlError);
}

TEST_F(TransactionalTest, LeavesOutDeletedRowsAndThoseOfInvalidWrites) {
  writeEvents("base_1/bucket_00000", {{1, 0, 1, 10}, {1, 1, 1, 11}, {1, 2, 1, 12}, {1, 3, 1, 13}});
  writeEvents("base_1/bucket_00001", {{1, 1, 1, 14, 1}});
  writeEvents("delta_2_3/bucket_00000", {{2, 0, 2, 20}, {3, 0, 3, 30}, {3, 0, 3, 31, 0, 1}});
  writeEvents("delete_delta_2_3/bucket_00000", {{1, 1, 2}, {1, 2, 3}});
  writeEvents("delete_delta_4_4_0/bucket_00000", {{3, 0, 4}});
  EXPECT_EQ(read(), (Values{10, 13, 14, 20, 31}));
  EXPECT_EQ(read({.aborted = {2}}), (Values{10, 11, 13, 14, 31}));
  EXPECT_EQ(read({.highWaterMark = 2}), (Values{10, 12, 13, 14, 20}));
  EXPECT_EQ(read({}, {Value::integer(12), Value::integer(13), false}), (Values{13}));
}

TEST_F(TransactionalTest, NumbersPlainRowsAcrossTheFilesOfABucket) {
  writePlain("000000_0", {0, 1, 2});
  writePlain("000000_0_copy_1", {3, 4, 5, 6});
  writePlain("000001_0", {7, 8});
  writePlain("delta_1_1_0002/000000_0", {9, 10});
  writeEvents("delete_delta_2_2_0/bucket_00000", {{0, 1, 2}, {0, 5, 2}, {1, 0, 2, {}, 0, 2}, {1, 1, 2, {}, 0, 0}});
  writeEvents("delete_delta_2_2_0/bucket_00001", {{0, 0, 2, {}, 1}});
  EXPECT_EQ(read(), (Values{0, 2, 3, 4, 6, 8, 10}));
  EXPECT_EQ(read({}, {Value::integer(5), Value::integer(6), false}), (Values{6}));
  writePlain("other", {11});
  EXPECT_THROW(read(), SqlError);
}

TEST_F(TransactionalTest, ReadsAStreamedFileUpToItsLastFlush) {
  const std::string path = writeEvents("delta_1_5/bucket_00000", {{1, 0, 1, 10}});
  const std::string flushed(FileSystem::local().open(path)->readAll().view());
  folder.write("delta_1_5/bucket_00000", flushed + "half a stripe");
  folder.write("delta_1_5/bucket_00000_flush_length", "");
  EXPECT_EQ(read(), Values());
  std::string sizes(8, '\0');
  ByteWriter(sizes).write(__builtin_bswap64(flushed.size()));
  folder.write("delta_1_5/bucket_00000_flush_length", sizes + "abc");
  EXPECT_EQ(read(), Values{10});
}

TEST_F(TransactionalTest, RefusesTheDeletesOfHive2) {
  writeEvents("delta_1_1_0/bucket_00000", {{1, 0, 1, 10}});
  writeEvents("delta_2_2_0/bucket_00000", {{1, 0, 2}});
  EXPECT_THROW(read(), SqlError);
}

}  // namespace
}  // namespace osmia::engine
