// Folders that other programs and other processes use at the same time.

#include <sys/stat.h>

#include <thread>

#include "storage/folder/data_files.h"
#include "tests/warehouse/scratch_warehouse.h"

namespace osmia::engine {
namespace {

namespace fs = std::filesystem;
using osmia::testing::sorted;

constexpr const char* kTable = "CREATE TABLE t (x INT, p INT) USING csv PARTITIONED BY (p) LOCATION '${root}/t'";

class SharedFolder : public ScratchWarehouse {
 protected:
  /// With a warehouse of its own, so that it shares nothing with others but the table's folder.
  Process stranger(const std::string& name, FileSystem& files = FileSystem::local()) const {
    Process process(files, root(), name);
    process.query(kTable);
    return process;
  }

  /// Runs `statement`, and `meanwhile` as soon as that has staged a file.
  void interleave(const std::string& statement, const std::function<void()>& meanwhile) const {
    FaultyFileSystem files(root());
    const Process process = stranger("interleaved", files);
    bool hasRun = false;
    files.shouldFail = [&] {
      const auto isStaged = [](const auto& entry) {
        return entry.path().filename().string().starts_with(".osmia-new");
      };
      if (!hasRun && fs::exists(root() + "/t") &&
          std::ranges::any_of(fs::recursive_directory_iterator(root() + "/t"), isStaged)) {
        hasRun = true;
        meanwhile();
      }
      return false;
    };
    EXPECT_EQ(process.errorOf(statement), "");
    EXPECT_TRUE(hasRun);
  }

  Lines rows() const {
    return sorted(
        Process(FileSystem::local(), root(), "reader")
            .query("CREATE TEMPORARY VIEW v (x INT, p INT) USING csv OPTIONS (path '${root}/t'); SELECT * FROM v"));
  }

  Lines namesUnder(const std::string& folder) const {
    Lines names;
    for (const auto& entry : fs::recursive_directory_iterator(root() + "/" + folder))
      names.push_back(fs::relative(entry.path(), root() + "/" + folder));
    return sorted(names);
  }

  int modeOf(const std::string& name) const { return static_cast<int>(fs::status(root() + "/" + name).permissions()); }
};

TEST_F(SharedFolder, FilesThatArriveDuringAWriteStay) {
  write("t/p=1/old.csv", "1\n");
  interleave("INSERT OVERWRITE t SELECT x + 1, p FROM t", [&] {
    write("t/p=1/late.csv", "10\n");
    write("t/p=2/late.csv", "20\n");
  });
  EXPECT_EQ(rows(), (Lines{"10\t1", "2\t1", "20\t2"}));
}

TEST_F(SharedFolder, LaterOfTwoOverwritesWins) {
  const Process other = stranger("other");
  interleave("INSERT OVERWRITE t VALUES (1, 1)", [&] { other.query("INSERT OVERWRITE t VALUES (2, 1), (2, 2)"); });
  EXPECT_EQ(rows(), (Lines{"1\t1", "2\t2"}));
}

TEST_F(SharedFolder, OverwriteThatReadWhatAnotherReplacedRunsAgain) {
  write("t/p=1/old.csv", "1\n");
  const Process other = stranger("other");
  interleave("INSERT OVERWRITE t SELECT x + 1, p FROM t",
             [&] { other.query("INSERT OVERWRITE t SELECT x * 10, p FROM t"); });
  EXPECT_EQ(rows(), Lines{"11\t1"});
}

TEST_F(SharedFolder, ProcessesLoseNoRowAndReadersSeeWholeWrites) {
  constexpr int kRounds = 15;
  stranger("first").query("INSERT INTO t VALUES (0, 8), (0, 9)");
  std::atomic<int> writers = 4;
  const auto repeat = [&](const std::string& name, const std::string& sql) {
    const Process process = stranger(name);
    for (int i = 0; i < kRounds; ++i) EXPECT_EQ(process.errorOf(sql), "");
    --writers;
  };
  const std::string append = "INSERT INTO t VALUES (1, 1), (1, 2)";
  const std::string increment = "INSERT OVERWRITE t SELECT x + 1, p FROM t WHERE p > 7";
  const std::jthread threads[] = {std::jthread(repeat, "a", append), std::jthread(repeat, "b", append),
                                  std::jthread(repeat, "c", increment), std::jthread(repeat, "d", increment)};
  const Process reader = stranger("checker");
  while (writers > 0) {
    ASSERT_EQ(reader.query("SELECT sum(if(p % 2 = 0, x, -x)), count_if(p > 7) FROM t"), Lines{"0\t2"});
  }
  EXPECT_EQ(reader.query("SELECT p, sum(x) FROM t GROUP BY p ORDER BY p"), (Lines{"1\t30", "2\t30", "8\t30", "9\t30"}));
  for (const std::string& name : namesUnder("t")) EXPECT_FALSE(mentions(name, ".osmia"));
}

TEST_F(SharedFolder, SnapshotOutlivesWritesThatReplaceItsFiles) {
  write("t/p=1/old.csv", "1\n");
  const Process writer = stranger("writer");
  {
    FolderSnapshot snapshot(FileSystem::local());
    snapshot.enter(root() + "/t");
    writer.query("INSERT OVERWRITE t VALUES (2, 1), (2, 2); INSERT OVERWRITE t VALUES (3, 1)");
    const std::vector<FileInfo> files = listDataFiles(snapshot, root() + "/t");
    ASSERT_EQ(files.size(), 1);
    EXPECT_EQ(FileSystem::local().openListed(files[0])->readAll().view(), "1\n");
    EXPECT_EQ(rows(), (Lines{"2\t2", "3\t1"}));
  }
  EXPECT_EQ(namesUnder("t").size(), 4);  // Two folders, each with a file.
}

TEST_F(SharedFolder, WorkOfAnInsertDoesNotDependOnTheRestOfTheTable) {
  const auto stepsBeside = [&](int partitions) {
    restore({}, root());
    for (int p = 0; p < partitions; ++p) write(fmt::format("t/p={}/old.csv", p), "1\n");
    FaultyFileSystem files(root());
    const Process process = stranger("warehouse", files);
    size_t steps = 0;
    files.shouldFail = [&] { return ++steps == 0; };
    process.query("INSERT INTO t VALUES (1, 0), (1, 5000); INSERT OVERWRITE t VALUES (1, 1)");
    return steps;
  };
  EXPECT_EQ(stepsBeside(2), stepsBeside(200));
}

TEST_F(SharedFolder, ModesAndLinksStay) {
  write("t/p=1/old.csv", "1\n");
  write("elsewhere/old.csv", "2\n");
  fs::create_directory_symlink(root() + "/elsewhere", root() + "/t/p=2");
  fs::create_symlink("/not/mounted", root() + "/t/_archive");
  run(kTable);
  fs::permissions(root() + "/t/p=1", fs::perms(0700));
  fs::permissions(root() + "/warehouse/manifest", fs::perms(0640));
  run("INSERT OVERWRITE t VALUES (3, 1), (4, 2), (5, 3); CREATE DATABASE later");
  EXPECT_EQ(rows(), (Lines{"3\t1", "4\t2", "5\t3"}));
  EXPECT_EQ(modeOf("t/p=1"), 0700);
  EXPECT_EQ(modeOf("warehouse/manifest"), 0640);
  EXPECT_TRUE(fs::is_symlink(root() + "/t/p=2"));
  EXPECT_TRUE(fs::is_symlink(root() + "/t/_archive"));
}

TEST_F(SharedFolder, AllSpellingsOfAPartitionAreReadAndReplaced) {
  for (const char* kind : {"USING csv", "ROW FORMAT DELIMITED"}) {
    restore({}, root());
    write("t/c=New%20York/m=01/a", "1\n");
    write("t/C=New York/m=1/a", "2\n");
    const Process process = open();
    process.query(
        fmt::format("CREATE TABLE t (x INT) {} PARTITIONED BY (c STRING, m INT) LOCATION '${{root}}/t'", kind));
    EXPECT_EQ(process.query("MSCK REPAIR TABLE t; SHOW PARTITIONS t"), Lines{"c=New York/m=1"});
    EXPECT_EQ(sorted(process.query("INSERT INTO t VALUES (3, 'New York', 1); SELECT x FROM t")),
              (Lines{"1", "2", "3"}));
    EXPECT_FALSE(fs::exists(root() + "/t/c=New York"));
    EXPECT_EQ(process.query("INSERT OVERWRITE t VALUES (4, 'New York', 1); SELECT x FROM t"), Lines{"4"});
  }
}

TEST_F(SharedFolder, OverwriteTakesChecksumsAlongAndLeavesOtherHiddenFiles) {
  for (const char* name : {"old.csv", ".old.csv.crc", "_SUCCESS", "_notes", ".flume.tmp", "big.csv._COPYING_"})
    write(std::string("t/p=1/") + name, "1\n");
  stranger("w").query("INSERT OVERWRITE t VALUES (2, 1)");
  Lines left = namesUnder("t/p=1");
  std::erase_if(left, [](const std::string& name) { return name.starts_with("part-00000-"); });
  EXPECT_EQ(left, (Lines{".flume.tmp", "_notes", "big.csv._COPYING_"}));
}

TEST_F(SharedFolder, OverwriteDirectoryDeletesOnlyJobOutput) {
  for (const char* name : {"part-00000-a.csv", ".part-00000-a.csv.crc", "000000_0", "part-r-00001", "_SUCCESS",
                           "thesis.docx", "part-list.txt", "202401_1.xlsx", ".git/HEAD", "day=1/part-00000"})
    write(std::string("jobs/out/") + name, "1\n");
  Result result = open().start("INSERT OVERWRITE DIRECTORY '${root}/jobs/out' SELECT 2");
  const std::vector<FileInfo> beside = FileSystem::local().list(root() + "/jobs");
  ASSERT_EQ(beside.size(), 2);
  ASSERT_EQ(result.warnings().size(), 1);
  EXPECT_TRUE(mentions(result.warnings()[0], beside[0].path));
  EXPECT_EQ(namesUnder(fs::relative(beside[0].path, root())),
            (Lines{".git", ".git/HEAD", "202401_1.xlsx", "day=1", "day=1/part-00000", "part-list.txt", "thesis.docx"}));
  EXPECT_EQ(namesUnder("jobs/out").size(), 1);
}

TEST_F(SharedFolder, WriteThatFailsLeavesNoTrace) {
  run("CREATE TABLE t (s STRING) PARTITIONED BY (p INT) LOCATION '${root}/a/t'");
  const DiskImage before = image();
  EXPECT_TRUE(mentions(open().errorOf("INSERT INTO t VALUES ('fine', 1), ('line\\nbreak', 2)"), "line end"));
  EXPECT_EQ(image(), before);
}

TEST_F(SharedFolder, LogsOfTableFormatsAreRespected) {
  write("t/_delta_log/0.json", "{}");
  EXPECT_TRUE(mentions(stranger("w").errorOf("INSERT INTO t VALUES (1, 1)"), "Delta"));
  write("acid/base_0000002/000000_0", "1\n");
  EXPECT_TRUE(mentions(open().errorOf("SELECT * FROM text.`${root}/acid`"), "transactional"));
}

using Loading = SharedFolder;

TEST_F(Loading, TableWithALocationGetsTheFilesByteForByte) {
  const std::string bytes = "010,a\r\n\r\n2,b";
  write("in/day.txt", bytes);
  run("CREATE EXTERNAL TABLE t (x INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${root}/t';"
      "LOAD DATA LOCAL INPATH '${root}/in' INTO TABLE t; LOAD DATA INPATH '${root}/in/day.txt' INTO TABLE t");
  EXPECT_EQ(namesUnder("t"), (Lines{"day.txt", "day_copy_1.txt"}));
  EXPECT_EQ(image().at("t/day.txt"), bytes);
  EXPECT_EQ(image().at("t/day_copy_1.txt"), bytes);
  EXPECT_EQ(namesUnder("in"), Lines{});
}

TEST_F(Loading, LargeLocalFileIsKeptOnlyIfItsRowsLostSomething) {
  std::string clean;
  for (int i = 0; i < 200000; ++i) clean += fmt::format("{},text\n", i);
  run("CREATE TABLE t (x INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','");
  write("rows", clean);
  run("LOAD DATA LOCAL INPATH '${root}/rows' OVERWRITE INTO TABLE t");
  EXPECT_EQ(segments().size(), 1);
  write("rows", clean + "007,text,more\n");
  run("LOAD DATA LOCAL INPATH '${root}/rows' OVERWRITE INTO TABLE t");
  write("rows", "");
  EXPECT_EQ(
      run("ALTER TABLE t ADD COLUMNS (u STRING); ALTER TABLE t CHANGE x x STRING; SELECT * FROM t WHERE u IS NOT NULL"),
      Lines{"007\ttext\tmore"});
}

TEST_F(Loading, FilesComeBackWhenTheirRowsEndWithTheProcess) {
  write("in/a", "1\n");
  {
    Connection connection = Database().connect();
    const std::string load = "LOAD DATA INPATH '" + root() + "/in' INTO TABLE t; ";
    EXPECT_EQ(osmia::testing::query(connection, "CREATE TABLE t (x INT); " + load + load + "SELECT * FROM t"),
              Lines{"1"});
    EXPECT_FALSE(fs::exists(root() + "/in/a"));
  }
  EXPECT_EQ(namesUnder("in"), Lines{"a"});
}

using Secrets = SharedFolder;

TEST_F(Secrets, ManifestWithAPasswordIsPrivate) {
  const mode_t before = ::umask(022);
  run("CREATE TABLE plain (x INT); CREATE TABLE locked (x INT) TBLPROPERTIES ('password' = 'dummy')");
  size_t holders = 0;
  for (const auto& [name, bytes] : image()) {
    if (!bytes) continue;
    const bool holdsPassword = bytes->find("dummy") != std::string::npos;
    EXPECT_EQ(modeOf(name), holdsPassword ? 0600 : 0644) << name;
    holders += holdsPassword ? 1 : 0;
  }
  EXPECT_EQ(holders, 1);
  ::umask(before);
}

}  // namespace
}  // namespace osmia::engine
