// Statements of several processes that overlap in time.

#include <future>
#include <set>
#include <thread>

#include "tests/warehouse/scratch_warehouse.h"

namespace osmia::engine {
namespace {

using osmia::testing::sorted;

class Overlap : public ScratchWarehouse {
 protected:
  void SetUp() override {
    FaultyFileSystem files(root());
    Process(files, root()).query("CREATE TABLE t PARTITIONED BY (p) AS SELECT id AS n, id AS p FROM range(1, 4)");
  }

  /// Runs `statement`, and `meanwhile` once that has its snapshot. Returns how many times the statement ran.
  size_t attemptsOf(const std::string& statement, const std::string& meanwhile) const {
    FaultyFileSystem files(root());
    const Process process(files, root());
    std::set<std::string> attempts;
    bool hasInterfered = false;
    bool hasCommitted = false;
    files.onCreate = [&](const std::string& path) {
      // What comes after its commit is compaction.
      if (path.ends_with(".work") && !hasCommitted) attempts.insert(path);
      hasCommitted = hasCommitted || path.ends_with("manifest.new");
      if (!std::exchange(hasInterfered, true)) run(meanwhile);
    };
    EXPECT_EQ(process.errorOf(statement), "");
    return attempts.size();
  }

  Lines rows() const { return sorted(run("SELECT concat(p, ':', n) FROM t")); }
};

TEST_F(Overlap, AppendsNeverConflict) {
  EXPECT_EQ(attemptsOf("INSERT INTO t VALUES (10, 1), (10, 4)", "INSERT INTO t VALUES (20, 1), (20, 4)"), 1);
  EXPECT_EQ(attemptsOf("INSERT INTO t VALUES (30, 2)", "INSERT OVERWRITE t VALUES (40, 2)"), 1);
  EXPECT_EQ(
      attemptsOf("INSERT INTO t VALUES (50, 3)", "DELETE FROM t WHERE p = 3; ALTER TABLE t ADD COLUMNS (s STRING)"), 1);
  EXPECT_EQ(rows(), (Lines{"1:1", "1:10", "1:20", "2:30", "2:40", "3:50", "4:10", "4:20"}));
}

TEST_F(Overlap, WritersOfDifferentPartitionsNeverConflict) {
  EXPECT_EQ(attemptsOf("UPDATE t SET n = n + 10 WHERE p = 1", "UPDATE t SET n = n + 20 WHERE p = 2"), 1);
  EXPECT_EQ(attemptsOf("INSERT OVERWRITE t SELECT n + 1, p FROM t WHERE p < 2", "INSERT INTO t VALUES (5, 5)"), 1);
  EXPECT_EQ(attemptsOf("MERGE INTO t USING range(9) r ON n = id AND p = 3 WHEN MATCHED THEN UPDATE SET n = 0",
                       "ALTER TABLE t DROP PARTITION (p = 5)"),
            1);
  EXPECT_EQ(rows(), (Lines{"1:12", "2:22", "3:0"}));
}

TEST_F(Overlap, CompactionByAnotherStatementIsNoConflictAndLosesNoFile) {
  run("INSERT OVERWRITE t SELECT id, if(id < 10, 1, 2) FROM range(100)");
  // Most of the shared segment goes, so what is left of it is rewritten under the DELETE.
  EXPECT_EQ(attemptsOf("DELETE FROM t WHERE p = 1 AND n = 0", "ALTER TABLE t DROP PARTITION (p = 2)"), 1);
  EXPECT_EQ(run("CREATE DATABASE later; SELECT count(*), sum(n) FROM t WHERE p = 1"), Lines{"9\t45"});
}

TEST_F(Overlap, StatementThatReadItsTargetSeesWhatCommittedFirst) {
  EXPECT_EQ(attemptsOf("INSERT INTO t SELECT max(n) + 1, 1 FROM t", "INSERT INTO t SELECT max(n) + 1, 9 FROM t"), 2);
  EXPECT_EQ(attemptsOf("UPDATE t SET n = n * 10 WHERE p = 2", "UPDATE t SET n = n + 1 WHERE p = 2"), 2);
  EXPECT_EQ(attemptsOf("DELETE FROM t WHERE p > 2 AND n < 7", "INSERT INTO t VALUES (6, 6), (7, 7)"), 2);
  EXPECT_EQ(attemptsOf("CREATE OR REPLACE TABLE t AS SELECT * FROM t", "INSERT INTO t VALUES (8, 8)"), 2);
  EXPECT_EQ(rows(), (Lines{"1:1", "1:5", "2:30", "7:7", "8:8"}));
}

TEST_F(Overlap, RowsForATableThatWasReplacedOrRetypedAreWrittenAgain) {
  EXPECT_EQ(attemptsOf("INSERT INTO t VALUES ('07', 1)", "ALTER TABLE t CHANGE n n STRING"), 2);
  EXPECT_EQ(run("SELECT n FROM t WHERE p = 1"), (Lines{"1", "07"}));
  EXPECT_EQ(attemptsOf("INSERT INTO t VALUES (5, 5)", "CREATE OR REPLACE TABLE t (n INT, p INT)"), 2);
  EXPECT_EQ(rows(), Lines{"5:5"});
}

TEST_F(Overlap, SecondCreatorOfANameFindsItTaken) {
  FaultyFileSystem files(root());
  const Process process(files, root());
  files.onCreate = [&](const std::string&) { run("CREATE TABLE IF NOT EXISTS u AS SELECT 1 AS n"); };
  EXPECT_TRUE(mentions(process.errorOf("CREATE TABLE u AS SELECT 2 AS n"), "already exists"));
  EXPECT_EQ(run("SELECT * FROM u"), Lines{"1"});
}

TEST_F(Overlap, StatementThatKeepsLosingGetsItsTurnAndBothSaySo) {
  FaultyFileSystem files(root());
  const Process process(files, root());
  const Process rival = open();
  std::promise<std::string> waiting;
  rival.onNotice([&](const std::string& notice) { waiting.set_value(notice); });
  std::future<Lines> lastInsert;
  size_t attempts = 0;
  files.onCreate = [&](const std::string& path) {
    if (!path.ends_with(".work")) return;
    if (++attempts < 3) {
      rival.query("INSERT INTO t VALUES (10, 1)");
    } else if (attempts == 3) {
      lastInsert = std::async(std::launch::async, [&] { return rival.query("INSERT INTO t VALUES (100, 1)"); });
      EXPECT_TRUE(mentions(waiting.get_future().get(), "waiting for another statement that changes `default.t`"));
    }
  };
  const Result result = process.start("INSERT INTO t SELECT sum(n), 9 FROM t");
  lastInsert.get();
  ASSERT_EQ(result.warnings().size(), 1);
  EXPECT_TRUE(mentions(result.warnings()[0], "runs again"));
  EXPECT_EQ(run("SELECT sum(n) FROM t GROUP BY p = 9 ORDER BY 1"), (Lines{"26", "126"}));
}

TEST_F(Overlap, OldSegmentsGoWhileOthersRead) {
  run("CREATE TABLE big AS SELECT * FROM range(100000)");
  Result reading = open().start("SELECT * FROM big");
  for (int i = 0; i < 3; ++i) run("CREATE OR REPLACE TABLE t AS SELECT 1; INSERT OVERWRITE big SELECT 1");
  EXPECT_EQ(segments().size(), 3);  // One for each table, and the one that is being read.
  EXPECT_EQ(osmia::testing::linesOf(std::move(reading)).size(), 100000);
  EXPECT_EQ(segments().size(), 2);
}

/// The same for tables in folders, which commit in the folder and in the warehouse.
class FolderOverlap : public ScratchWarehouse {
 protected:
  void SetUp() override {
    run("CREATE DATABASE m LOCATION '${root}/m'; CREATE TABLE m.t (n INT) PARTITIONED BY (p INT);"
        "INSERT INTO m.t VALUES (1, 1)");
  }

  /// Runs `statement`, and `meanwhile` once that begins its first file with such a name. Returns any error.
  std::string overlap(const std::string& statement, const std::string& meanwhile,
                      const std::string& name = ".osmia-new") const {
    FaultyFileSystem files(root());
    bool hasInterfered = false;
    files.onCreate = [&](const std::string& path) {
      if (path.find(name) != std::string::npos && !std::exchange(hasInterfered, true)) run(meanwhile);
    };
    const std::string error = Process(files, root()).errorOf(statement);
    EXPECT_TRUE(hasInterfered);
    return error;
  }

  Lines rows() const { return sorted(run("SELECT concat(p, ':', n) FROM m.t")); }
};

TEST_F(FolderOverlap, StatementThatRunsAgainHasAnnouncedNoPartition) {
  EXPECT_EQ(overlap("INSERT OVERWRITE m.t PARTITION (p = 2) IF NOT EXISTS SELECT n FROM m.t WHERE p = 1",
                    "INSERT INTO m.t VALUES (5, 1)"),
            "");
  EXPECT_EQ(rows(), (Lines{"1:1", "1:5", "2:1", "2:5"}));
}

TEST_F(FolderOverlap, RowsForAPartitionThatHasGoneMakeItAnew) {
  EXPECT_EQ(overlap("INSERT INTO m.t VALUES (2, 1)", "ALTER TABLE m.t PARTITION (p = 1) RENAME TO PARTITION (p = 7)"),
            "");
  EXPECT_EQ(rows(), (Lines{"1:2", "7:1"}));
  EXPECT_EQ(overlap("INSERT INTO m.t VALUES (3, 1)", "ALTER TABLE m.t DROP PARTITION (p = 1)"), "");
  EXPECT_EQ(rows(), (Lines{"1:3", "7:1"}));
}

TEST_F(FolderOverlap, SecondCreatorInOneFolderFindsItTaken) {
  EXPECT_TRUE(mentions(overlap("CREATE TABLE a USING csv LOCATION '${root}/c' AS SELECT 1 AS n",
                               "CREATE TABLE b USING csv LOCATION '${root}/c' AS SELECT 2 AS n"),
                       "already holds files"));
  EXPECT_EQ(run("SELECT * FROM b"), Lines{"2"});
}

TEST_F(FolderOverlap, RenamesTakeAlongTheRowsThatArriveMeanwhile) {
  const auto renameBeside = [&](const std::string& rename, const std::string& insert) {
    FaultyFileSystem files(root());
    bool hasInterfered = false;
    files.shouldFail = [&] {
      const auto isStaged = [](const auto& entry) {
        return entry.path().filename().string().starts_with(".osmia-new");
      };
      if (!hasInterfered &&
          std::ranges::any_of(std::filesystem::recursive_directory_iterator(root() + "/m"), isStaged)) {
        hasInterfered = true;
        run(insert);
      }
      return false;
    };
    EXPECT_EQ(Process(files, root()).errorOf(rename), "");
    EXPECT_TRUE(hasInterfered);
  };
  run("INSERT INTO m.t VALUES (2, 1)");
  renameBeside("ALTER TABLE m.t PARTITION (p = 1) RENAME TO PARTITION (p = 7)", "INSERT INTO m.t VALUES (3, 1)");
  renameBeside("ALTER TABLE m.t RENAME TO m.u", "INSERT INTO m.t VALUES (4, 7)");
  EXPECT_EQ(run("SELECT p, sum(n) FROM m.u GROUP BY p"), Lines{"7\t10"});
}

using Deletion = ScratchWarehouse;

TEST_F(Deletion, LeavesNoTraceInLoadedFilesAfterMajorCompaction) {
  write("in.txt", "1,ann\n2,secret\n3,cy\n");
  run("CREATE TABLE t (n INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';"
      "LOAD DATA INPATH '${root}/in.txt' INTO TABLE t; DELETE FROM t WHERE n = 2; ALTER TABLE t COMPACT 'major'");
  EXPECT_EQ(run("SELECT s FROM t"), (Lines{"ann", "cy"}));
  ASSERT_EQ(segments().size(), 1);
  EXPECT_EQ(FileSystem::local().open(segments()[0].path)->readAll().view().find("secret"), std::string::npos);
}

using Cost = ScratchWarehouse;

TEST_F(Cost, OfAStatementFollowsWhatItTouches) {
  FaultyFileSystem files(root());
  Process(files, root())
      .query(
          "CREATE TABLE other AS SELECT 1; CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id AS p FROM range(3000)");
  size_t pagesRead = 0;
  size_t tablesRead = 0;
  size_t pagesWritten = 0;
  files.onOpen = [&](const std::string& path) {
    pagesRead += path.ends_with(".partitions") ? 1 : 0;
    tablesRead += path.ends_with(".table") ? 1 : 0;
  };
  files.onCreate = [&](const std::string& path) { pagesWritten += path.ends_with(".partitions") ? 1 : 0; };
  EXPECT_EQ(Process(files, root()).query("SELECT id FROM t WHERE p = 1234"), Lines{"1234"});
  EXPECT_EQ(std::pair(tablesRead, pagesRead), std::pair(size_t{1}, size_t{1}));
  Process(files, root()).query("INSERT INTO t VALUES (1, 5000)");
  EXPECT_EQ(pagesWritten, 1);
  EXPECT_EQ(std::pair(tablesRead, pagesRead), std::pair(size_t{2}, size_t{2}));

  Process(files, root())
      .query("ALTER TABLE t SET TBLPROPERTIES ('owner' = 'me'); ALTER TABLE t ADD COLUMNS (s STRING)");
  EXPECT_EQ(pagesRead, 2);

  // Pages that are passed over hold nothing that the query wants.
  for (const char* condition :
       {"p = 77", "p BETWEEN 95 AND 1005", "p IN (3, 2999, 5000)", "p IS NULL", "p % 1000 = 1", "p = 7 OR p = 2500"}) {
    const std::string sql = fmt::format("SELECT count(*), sum(id) FROM t WHERE {}", condition);
    EXPECT_EQ(run(sql), run("SET osmia.optimizer.disable=all; " + sql)) << condition;
  }
  EXPECT_EQ(run("ALTER TABLE t DROP PARTITION (p > 9); SELECT count(*), sum(id) FROM t"), Lines{"10\t45"});
  EXPECT_EQ(FileSystem::local().list(root() + "/warehouse/catalog").size(), 2);
}

}  // namespace
}  // namespace osmia::engine
