// Readers and writers take other paths when they have many threads, and must give what they give on one.

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "tests/warehouse/scratch_warehouse.h"

namespace osmia::engine {
namespace {

class ManyThreadsTest : public ScratchWarehouse {
 protected:
  Lines runOn(size_t threads, const std::string& sql) const {
    return run(fmt::format("SET osmia.threads = {}; {}", threads, sql));
  }

  void expectSameRows(const std::string& sql, size_t rowCount) const {
    const Lines expected = runOn(1, sql);
    EXPECT_EQ(expected.size(), rowCount) << sql;
    EXPECT_TRUE(runOn(16, sql) == expected) << sql;
  }

  /// The contents of the files under a folder, by their names without what is particular to one write.
  std::map<std::string, std::string> filesUnder(const std::string& name) const {
    const std::string folder = root() + "/" + name;
    const std::regex writeId("-[0-9]{9,}-[0-9a-f]{8}");
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      const std::string path = entry.path();
      if (!entry.is_regular_file() || path.find("/part-") == std::string::npos) continue;
      files[std::regex_replace(path.substr(folder.size()), writeId, "")] =
          FileSystem::local().open(path)->readAll().view();
    }
    return files;
  }
};

TEST_F(ManyThreadsTest, SlicesOfRowGroupsHaveTheSameRowsAndIds) {
  for (const auto& [table, threads] : {std::pair("plain", 1), std::pair("sliced", 16)}) {
    runOn(threads, fmt::format(R"(
        CREATE TABLE {0} AS SELECT id, concat('kind', id % 7) AS kind FROM range(200000);
        DELETE FROM {0} WHERE id % 1000 = 3 OR id BETWEEN 16000 AND 36000;
        ALTER TABLE {0} ADD COLUMNS (note STRING);
        UPDATE {0} SET note = 'changed' WHERE id % 16384 = 0 AND id > 40000)",
                               table));
  }
  EXPECT_TRUE(runOn(1, "SELECT * FROM sliced") == runOn(1, "SELECT * FROM plain"));
  expectSameRows("SELECT * FROM plain", 179819);
  expectSameRows("SELECT kind, id FROM plain WHERE id >= 199000", 999);
  expectSameRows("SELECT kind, count(*), sum(id), count(note) FROM plain GROUP BY kind ORDER BY kind", 7);
}

TEST_F(ManyThreadsTest, CompactionKeepsTheOrderOfRows) {
  runOn(16, "CREATE TABLE t AS SELECT id, concat('the row number ', id) AS name FROM range(300000)");
  const uint64_t sizeBefore = segments().at(0).size;
  runOn(16, "DELETE FROM t WHERE id % 2 = 1");
  ASSERT_EQ(segments().size(), 1);
  EXPECT_LT(segments()[0].size, sizeBefore * 3 / 4);
  EXPECT_TRUE(runOn(1, "SELECT * FROM t") ==
              runOn(1, "SELECT id, concat('the row number ', id) FROM range(0, 300000, 2)"));
}

TEST_F(ManyThreadsTest, PartitionsGetTheSameFiles) {
  for (const auto& [table, threads] : {std::pair("one", 1), std::pair("many", 16)}) {
    runOn(threads, fmt::format(R"(
        SET spark.sql.files.maxRecordsPerFile = 140000;
        CREATE EXTERNAL TABLE {0} (id BIGINT) PARTITIONED BY (size STRING, rest INT) LOCATION '${{root}}/{0}';
        INSERT OVERWRITE TABLE {0} PARTITION (size, rest)
        SELECT id, if(id < 300000, 'large', NULL), if(id < 300000 OR id % 20 = 0, NULL, id % 20) FROM range(310000))",
                               table));
  }
  const std::map<std::string, std::string> files = filesUnder("many");
  EXPECT_EQ(files.size(), 23);
  EXPECT_EQ(std::ranges::count(files.at("/size=large/rest=__HIVE_DEFAULT_PARTITION__/part-00000-c002"), '\n'), 20000);
  EXPECT_TRUE(files == filesUnder("one"));
}

TEST_F(ManyThreadsTest, FewFilesAreOpenAtOnce) {
  const auto countOpenFiles = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  FaultyFileSystem files(root());
  std::mutex mutex;
  ptrdiff_t created = 0;
  ptrdiff_t mostOpen = 0;
  const ptrdiff_t openBefore = countOpenFiles();
  files.onCreate = [&](const std::string&) {
    const std::lock_guard lock(mutex);
    // The file system itself holds each file that it has created and, after the commit, each partition's folder.
    if (created == 100) return;
    mostOpen = std::max(mostOpen, countOpenFiles() - openBefore - created++);
  };
  const Process process(files, root());
  process.query(R"(
      SET osmia.threads = 4;
      CREATE EXTERNAL TABLE t (id BIGINT) PARTITIONED BY (p INT) STORED AS PARQUET LOCATION '${root}/t';
      INSERT INTO t SELECT id, id % 100 FROM range(1000))");
  EXPECT_EQ(filesUnder("t").size(), 100);
  EXPECT_LT(mostOpen, 40);
  EXPECT_EQ(process.query("SELECT sum(id) FROM t WHERE p = id % 100"), Lines{"499500"});
}

TEST_F(ManyThreadsTest, LargeTextFilesHaveTheSameRows) {
  std::string text = "id,address,amount\n";
  for (int row = 0; row < 60000; ++row)
    text += fmt::format("{0},\"Street {0},{1}\"\"Flat\"\"\",{0}.5\n", row, row % 3 == 0 ? "\n" : " ");
  write("export/rows.csv", text);
  expectSameRows(R"(
      CREATE TEMPORARY VIEW export USING csv
      OPTIONS (path '${root}/export', header 'true', inferSchema 'true', multiLine 'true');
      SELECT id + 1, replace(address, '\n', '|'), typeof(amount) FROM export)",
                 60000);

  run(R"(CREATE TABLE packed (id BIGINT, digest STRING, p INT) USING csv OPTIONS (compression 'gzip')
         PARTITIONED BY (p) LOCATION '${root}/packed';
         INSERT INTO packed SELECT id, sha2(string(id), 256), id DIV 40000 FROM range(80000))");
  expectSameRows("SELECT * FROM packed", 80000);
}

}  // namespace
}  // namespace osmia::engine
