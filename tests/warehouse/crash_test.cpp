// Each kind of statement meets a fault at each of its steps, and then every kind of crash.

#include <set>
#include <thread>

#include "tests/warehouse/scratch_warehouse.h"

namespace osmia::engine {
namespace {

constexpr const char* kStored = "CREATE TABLE t AS SELECT id FROM range(3)";
constexpr const char* kPartitioned =
    "CREATE TABLE t PARTITIONED BY (p) AS SELECT id, if(id < 8, 0, id) AS p FROM range(10)";
constexpr const char* kInPlace = "CREATE TABLE t (id INT) LOCATION '${root}/t'; INSERT INTO t VALUES (1)";
constexpr const char* kPartitionedInPlace =
    "CREATE TABLE t (id INT) PARTITIONED BY (p INT) LOCATION '${root}/t'; INSERT INTO t VALUES (1, 1), (2, 2)";

constexpr const char* kManaged =
    "CREATE DATABASE d LOCATION '${root}/d'; CREATE TABLE d.t (id INT) PARTITIONED BY (p INT);"
    "INSERT INTO d.t VALUES (1, 1), (2, 2)";

struct Case {
  const char* name;
  std::string setup;
  std::string statement;
  /// The answer to each must be the old one or the new one.
  Lines probes = {"SELECT * FROM t"};
};

std::ostream& operator<<(std::ostream& out, const Case& tested) { return out << tested.statement; }

std::string oneShortOfCompaction() {
  std::string sql = kStored;
  for (int i = 0; i < 6; ++i) sql += fmt::format("; INSERT INTO t VALUES ({})", i);
  return sql;
}

std::vector<Case> cases() {
  const std::string stored = kStored;
  const std::string input = "; INSERT OVERWRITE DIRECTORY '${root}/in' SELECT 5";
  return {
      {"CreateDatabase", kStored, "CREATE DATABASE d", {"SHOW DATABASES"}},
      {"DropDatabase", "CREATE DATABASE d; USE d; " + stored, "DROP DATABASE d CASCADE", {"SELECT * FROM d.t"}},
      {"CreateTable", "", "CREATE TABLE t (id INT)"},
      {"CreateTableAs", "", kStored},
      {"ReplaceTable", kStored, "CREATE OR REPLACE TABLE t AS SELECT id + 1 AS next FROM t"},
      {"DropTable", kStored, "DROP TABLE t"},
      {"RenameTable", kStored, "ALTER TABLE t RENAME TO u", {"SHOW TABLES"}},
      {"AddColumn", kStored, "ALTER TABLE t ADD COLUMNS (s STRING)"},
      {"Truncate", kStored, "TRUNCATE TABLE t"},
      {"CreateView", kStored, "CREATE VIEW v AS SELECT * FROM t", {"SELECT * FROM v"}},
      {"DropView", stored + "; CREATE VIEW v AS SELECT * FROM t", "DROP VIEW v", {"SELECT * FROM v"}},
      {"CreateFunction", "", "CREATE FUNCTION f(x INT) RETURNS INT RETURN x + 1", {"SELECT f(1)"}},
      {"DropFunction", "CREATE FUNCTION f(x INT) RETURNS INT RETURN x + 1", "DROP FUNCTION f", {"SELECT f(1)"}},
      {"Insert", kStored, "INSERT INTO t VALUES (7)"},
      {"Overwrite", kStored, "INSERT OVERWRITE t SELECT id * 2 FROM t"},
      {"OverwritePartitions", kPartitioned, "INSERT OVERWRITE t VALUES (1, 8), (2, 20)"},
      {"LoadData", stored + input, "LOAD DATA INPATH '${root}/in' OVERWRITE INTO TABLE t"},
      {"Update", kPartitioned, "UPDATE t SET id = -id, p = 1 WHERE id IN (1, 9)"},
      {"Delete", stored + "; DELETE FROM t WHERE id = 0", "DELETE FROM t WHERE id = 1"},
      {"Merge", kPartitioned,
       "MERGE INTO t USING range(7, 12) s ON t.id = s.id WHEN MATCHED AND s.id = 7 THEN DELETE "
       "WHEN MATCHED THEN UPDATE SET id = 0 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0)"},
      {"SplitPage",
       "CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id AS p FROM range(256)",
       "INSERT INTO t VALUES (1, 1000)",
       {"SELECT count(*) FROM t WHERE p > 250"}},
      {"CompactSmallPieces", oneShortOfCompaction(), "INSERT INTO t VALUES (7)"},
      {"CompactDroppedRows", kPartitioned, "ALTER TABLE t DROP PARTITION (p = 0)"},
      {"MultiInsert",
       stored + "; CREATE TABLE u LIKE t",
       "FROM range(2) INSERT OVERWRITE t SELECT id INSERT INTO u SELECT id + 10",
       {"SELECT * FROM t UNION ALL SELECT * FROM u"}},
      {"InsertInPlace", kInPlace, "INSERT INTO t VALUES (2)"},
      {"OverwriteInPlace", kInPlace, "INSERT OVERWRITE t SELECT id + 1 FROM t"},
      {"InsertPartitionsInPlace", kPartitionedInPlace, "INSERT INTO t VALUES (3, 2), (4, 3)"},
      {"OverwritePartitionsInPlace", kPartitionedInPlace, "INSERT OVERWRITE t VALUES (3, 2), (4, 3)"},
      {"FirstPartitionInPlace", "CREATE TABLE t (id INT) PARTITIONED BY (p INT, q INT) LOCATION '${root}/a/t'",
       "INSERT INTO t PARTITION (p = 1, q = 2) VALUES (3)"},
      {"CreateTableAsInPlace",
       "",
       "CREATE TABLE t USING parquet LOCATION '${root}/t' AS SELECT 1 AS id",
       {"SELECT * FROM t",
        "CREATE TEMPORARY TABLE IF NOT EXISTS files (id INT) USING parquet LOCATION '${root}/t'; SELECT * FROM files"}},
      {"NewDirectory", "CREATE TABLE t (id INT) LOCATION '${root}/a/b/c'",
       "INSERT OVERWRITE DIRECTORY '${root}/a/b/c' SELECT 1"},
      {"DirectoryWithOtherThings",
       "CREATE TABLE t (id INT) LOCATION '${root}/out'; INSERT INTO t VALUES (1);"
       "INSERT OVERWRITE DIRECTORY '${root}/out/older' SELECT 2",
       "INSERT OVERWRITE DIRECTORY '${root}/out' SELECT 3"},
      {"StaticOverwriteInPlace",
       "CREATE TABLE t (id INT, p INT) USING csv PARTITIONED BY (p) LOCATION '${root}/t'"
       " OPTIONS (partitionOverwriteMode 'static'); INSERT INTO t VALUES (1, 1), (2, 2)",
       "INSERT OVERWRITE t VALUES (3, 2), (4, 3)"},
      {"PartitionElsewhere",
       std::string(kPartitionedInPlace) + "; ALTER TABLE t ADD PARTITION (p = 3) LOCATION '${root}/far/away'",
       "INSERT OVERWRITE t VALUES (3, 2), (4, 3)"},
      {"LoadInPlace", kInPlace + input, "LOAD DATA INPATH '${root}/in' OVERWRITE INTO TABLE t"},
      {"ReadLoadedFilesAgain",
       "CREATE TABLE t (id INT); INSERT OVERWRITE DIRECTORY '${root}/in' SELECT 5, 6;"
       "LOAD DATA INPATH '${root}/in' INTO TABLE t",
       "ALTER TABLE t ADD COLUMNS (more INT)"},
      {"RenameManagedTable", kManaged, "ALTER TABLE d.t RENAME TO u", {"SELECT * FROM d.t", "SELECT * FROM d.u"}},
      {"RenameManagedPartition",
       kManaged,
       "ALTER TABLE d.t PARTITION (p = 1) RENAME TO PARTITION (p = 3)",
       {"SELECT * FROM d.t"}},
      {"DropManagedPartition", kManaged, "ALTER TABLE d.t DROP PARTITION (p = 1)", {"SELECT * FROM d.t"}},
      {"MultiInsertWithDirectory",
       stored + "; INSERT OVERWRITE DIRECTORY '${root}/out' USING csv SELECT 9",
       "FROM range(2) INSERT INTO t SELECT id INSERT OVERWRITE DIRECTORY '${root}/out' USING csv SELECT id",
       {"SELECT * FROM t", "SELECT * FROM csv.`${root}/out`"}},
  };
}

/// What a new process finds.
struct State {
  std::vector<Lines> answers;
  /// What is left in the warehouse once the next writer has dropped everything.
  Lines filesUnaccountedFor;
};

class Crash : public ScratchWarehouse, public ::testing::WithParamInterface<Case> {
 protected:
  void SetUp() override {
    runUnsynced(GetParam().setup);
    start_ = image();
    runUnsynced(GetParam().statement);
    new_ = observe(image());
    old_ = observe(start_);
    for (size_t i = 0; i < old_.answers.size(); ++i) ASSERT_NE(old_.answers[i], new_.answers[i]);
  }

  /// Fails `count` steps from `first` on, and checks each outcome. False if the statement has too few steps.
  bool failSteps(size_t first, size_t count) {
    SCOPED_TRACE(fmt::format("{} failure(s) from step {}", count, first));
    restore(start_, root());
    FaultyFileSystem files(root());
    size_t steps = 0;
    files.shouldFail = [&] { return ++steps > first && steps - first <= count; };
    const Process process(files, root());
    const std::string error = process.errorOf(GetParam().statement);
    if (!error.empty()) {
      EXPECT_TRUE(mentions(error, "the disk failed at"));
    }
    checkAnswers(answersOf(process), error.empty());

    std::set<DiskImage> images;
    for (const Survivors survivors : kEveryCrash) images.insert(files.afterCrash(survivors));
    for (const DiskImage& image : images) {
      const State found = observe(image);
      checkAnswers(found.answers, error.empty());
      EXPECT_EQ(found.filesUnaccountedFor, Lines{});
    }
    return steps > first;
  }

 private:
  void runUnsynced(const std::string& sql) const {
    FaultyFileSystem files(root());
    Process(files, root()).query(sql);
  }

  static std::vector<Lines> answersOf(const Process& process) {
    std::vector<Lines> answers;
    for (const std::string& probe : GetParam().probes) {
      try {
        answers.push_back(osmia::testing::sorted(process.query(probe)));
      } catch (const Error& error) {
        answers.push_back({error.what()});
      }
    }
    return answers;
  }

  State observe(const DiskImage& image) const {
    restore(image, root());
    FaultyFileSystem files(root());
    const Process process(files, root());
    State state{answersOf(process)};
    // Those queries have finished any write that was cut short, which must change no answer.
    EXPECT_EQ(answersOf(process), state.answers);
    process.query(
        "CREATE DATABASE later; DROP DATABASE IF EXISTS d CASCADE; DROP VIEW IF EXISTS v;"
        "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS u");
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root() + "/warehouse")) {
      if (entry.is_regular_file() && entry.path().filename() != "manifest")
        state.filesUnaccountedFor.push_back(entry.path());
    }
    return state;
  }

  void checkAnswers(const std::vector<Lines>& answers, bool hasReturned) const {
    for (size_t i = 0; i < answers.size(); ++i) {
      if (!hasReturned && answers[i] == old_.answers[i]) continue;
      EXPECT_EQ(answers[i], new_.answers[i]) << (hasReturned ? "after success" : "after an error");
    }
  }

  DiskImage start_;
  State old_;
  State new_;
};

TEST_P(Crash, LeavesOldOrNewStateWhole) {
  size_t step = 0;
  // One failure is an error that the process lives through; endless ones are its death at that step.
  while (!HasFailure() && failSteps(step, 1) && failSteps(step, SIZE_MAX)) ++step;
  EXPECT_GE(step, 5);
}

INSTANTIATE_TEST_SUITE_P(Statements, Crash, ::testing::ValuesIn(cases()),
                         [](const auto& tested) { return tested.param.name; });

using Interruption = ScratchWarehouse;

TEST_F(Interruption, HalfMadeWarehouseIsFinishedByTheNextProcess) {
  for (size_t first = 0, steps = 1; steps > first; ++first) {
    restore({}, root());
    FaultyFileSystem files(root());
    steps = 0;
    files.shouldFail = [&] { return ++steps > first; };
    try {
      const Process dying(files, root());
    } catch (const SqlError& error) {
      EXPECT_TRUE(mentions(error.what(), "the disk failed at"));
    }
    files.shouldFail = [] { return false; };
    Process(files, root()).query(kStored);
    restore(files.afterCrash(Survivors::Nothing), root());
    EXPECT_EQ(run("SELECT count(*) FROM t"), Lines{"3"}) << "step " << first;
  }
}

TEST_F(Interruption, NewFoldersAboveTheWarehouseSurvive) {
  FaultyFileSystem files(root());
  Process(files, root(), "a/b/c/").query(kStored);
  restore(files.afterCrash(Survivors::Nothing), root());
  EXPECT_EQ(Process(FileSystem::local(), root(), "a/b/c").query("SELECT count(*) FROM t"), Lines{"3"});
}

/// Runs `check` on what each kind of crash leaves at each step of a statement.
class EveryCrash : public ScratchWarehouse {
 protected:
  void forEachOutcome(const std::string& statement, const std::function<void()>& check) const {
    const DiskImage start = image();
    for (size_t first = 0, steps = 1; steps > first && !HasFailure(); ++first) {
      SCOPED_TRACE(fmt::format("death at step {}", first));
      restore(start, root());
      FaultyFileSystem files(root());
      steps = 0;
      files.shouldFail = [&] { return ++steps > first; };
      Process(files, root()).errorOf(statement);
      std::set<DiskImage> images;
      for (const Survivors survivors : kEveryCrash) images.insert(files.afterCrash(survivors));
      for (const DiskImage& left : images) {
        restore(left, root());
        check();
      }
    }
  }

  Lines runUnsynced(const std::string& sql) const {
    FaultyFileSystem files(root());
    return osmia::testing::sorted(Process(files, root()).query(sql));
  }
};

TEST_F(EveryCrash, NextWriterLeavesOnlyTheTablesFiles) {
  run(kPartitionedInPlace);
  forEachOutcome("INSERT OVERWRITE t VALUES (3, 2), (4, 3)", [&] {
    runUnsynced("INSERT INTO t VALUES (9, 1)");
    // What any other program would read.
    Lines rows;
    for (const auto& [name, bytes] : image()) {
      EXPECT_FALSE(mentions(name, ".osmia"));
      if (name.starts_with("t/") && bytes) rows.push_back(*bytes);
    }
    rows = osmia::testing::sorted(rows);
    EXPECT_TRUE(rows == (Lines{"1\n", "2\n", "9\n"}) || rows == (Lines{"1\n", "3\n", "4\n", "9\n"}));
  });
}

TEST_F(EveryCrash, UpgradeLeavesEitherFormatWhole) {
  std::filesystem::copy("tests/warehouse/format1", root() + "/warehouse", std::filesystem::copy_options::recursive);
  const Lines sales = runUnsynced("SELECT * FROM shop.totals");
  forEachOutcome("DELETE FROM altered WHERE id = 1", [&] {
    constexpr size_t kFormatOffset = 8;
    const bool isUpgraded = image().at("warehouse/manifest")->at(kFormatOffset) == 2;
    EXPECT_EQ(runUnsynced("SELECT count(*) FROM altered"), Lines{isUpgraded ? "1" : "2"});
    EXPECT_EQ(runUnsynced("DROP TABLE altered; SELECT * FROM shop.totals"), sales);
    EXPECT_EQ(segments().size(), 3);
  });
}

TEST_F(EveryCrash, LoadThatIsRunAgainLoadsEachFileOnce) {
  for (const char* location : {"", "LOCATION '${root}/t'"}) {
    restore({}, root());
    run(fmt::format("CREATE TABLE t (id INT) {}", location));
    write("in/a", "1\n");
    write("in/deeper/b", "2\n");
    const std::string load = "LOAD DATA INPATH '${root}/in' INTO TABLE t";
    forEachOutcome(load, [&] {
      EXPECT_EQ(runUnsynced(load + "; SELECT * FROM t"), (Lines{"1", "2"}));
      for (const auto& [name, bytes] : image()) EXPECT_FALSE(name.starts_with("in/") && bytes) << name;
    });
  }
}

TEST_F(Interruption, CancelledWriteInPlaceHasChangedNothing) {
  run(kInPlace);
  const DiskImage start = image();
  for (size_t first = 0, steps = 1; steps > first; ++first) {
    restore(start, root());
    FaultyFileSystem files(root());
    const Process process(files, root());
    steps = 0;
    files.shouldFail = [&] {
      if (steps++ != first) return false;
      process.cancel();
      std::this_thread::sleep_for(std::chrono::milliseconds(40));  // Lets the waiting caller pass it on.
      return false;
    };
    const bool isCancelled = !process.errorOf("INSERT OVERWRITE t VALUES (2)").empty();
    EXPECT_EQ(run("SELECT * FROM t"), Lines{isCancelled ? "1" : "2"}) << "step " << first;
  }
}

}  // namespace
}  // namespace osmia::engine
