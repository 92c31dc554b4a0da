#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "osmia/appender.h"
#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

constexpr const char* kEndlessQuery = "SELECT max(hash(id)) FROM range(9000000000000000)";
constexpr const char* kEndlessRows = "SELECT id FROM range(9000000000000000)";

class Library : public ::testing::Test {
 protected:
  std::vector<Column> columnsOf(const std::string& sql) { return connection.execute(sql).next().value().columns; }

  /// Cancels from another thread until the action ends, as a cancel() that comes too early does nothing.
  void expectCancelled(const std::function<void()>& action) {
    const std::jthread canceller([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        connection.cancel();
      }
    });
    EXPECT_THROW(action(), CancelledError);
  }

  Database database{{.threads = 2}};
  Connection connection = database.connect();
};

TEST_F(Library, GettersReadTheirTypes) {
  const auto row = columnsOf(
      "SELECT true, -3Y, 5000000000, CAST(1.5 AS FLOAT), 12.25, '浙江', X'00FF', DATE'1970-01-03', "
      "timestamp_seconds(2), INTERVAL '1-2' YEAR TO MONTH, CAST(NULL AS INT)");
  EXPECT_TRUE(row[0].getBool(0));
  EXPECT_EQ(row[1].getInt(0), -3);
  EXPECT_EQ(row[2].getInt(0), 5000000000);
  EXPECT_EQ(row[3].getDouble(0), 1.5);
  EXPECT_EQ(row[4].getDouble(0), 12.25);
  EXPECT_EQ(row[4].type().kind(), TypeKind::Decimal);
  EXPECT_EQ(row[4].type().precision(), 4);
  EXPECT_EQ(row[4].type().scale(), 2);
  EXPECT_EQ(row[5].getString(0), "浙江");
  EXPECT_EQ(row[6].getString(0), std::string_view("\0\xff", 2));
  EXPECT_EQ(row[7].getInt(0), 2);
  EXPECT_EQ(row[8].getInt(0), 2000000);
  EXPECT_EQ(row[9].getInt(0), 14);
  EXPECT_TRUE(row[10].isNull(0));
  EXPECT_EQ(row[10].text(0), "NULL");
}

TEST_F(Library, GettersRefuseMisuse) {
  const auto row = columnsOf("SELECT 1, 'a', 1.5, CAST(NULL AS INT), NULL");
  EXPECT_THROW(row[0].getBool(0), Error);
  EXPECT_THROW(row[0].getString(0), Error);
  EXPECT_THROW(row[0].getChildren(0), Error);
  EXPECT_THROW(row[1].getDouble(0), Error);
  EXPECT_THROW(row[2].getInt(0), Error);
  EXPECT_THROW(row[3].getInt(0), Error);
  EXPECT_THROW(row[4].getInt(0), Error);
  EXPECT_THROW(row[0].getInt(1), Error);
  EXPECT_THROW(row[0].isNull(1), Error);
  EXPECT_THROW(row[0].text(1), Error);
}

TEST_F(Library, NestedValuesAreColumns) {
  const auto rows =
      columnsOf("SELECT array(id, NULL), map('k', array(id * 2)), named_struct('n', id, 's', 'x') FROM range(3)");
  const Column elements = rows[0].getChildren(2).at(0);
  ASSERT_EQ(elements.size(), 2);
  EXPECT_EQ(elements.getInt(0), 2);
  EXPECT_TRUE(elements.isNull(1));
  const auto entries = rows[1].getChildren(2);
  EXPECT_EQ(entries.at(0).getString(0), "k");
  EXPECT_EQ(entries.at(1).getChildren(0).at(0).getInt(0), 4);
  EXPECT_EQ(rows[2].type().fields().at(1).name, "s");
  EXPECT_EQ(rows[2].getChildren(1).at(0).getInt(0), 1);
  std::string json;
  rows[2].appendJson(1, json);
  EXPECT_EQ(json, R"({"n":1,"s":"x"})");
}

TEST_F(Library, AResultStreamsAndMayBeAbandoned) {
  {
    Result endless = connection.execute(kEndlessRows);
    for (int64_t next = 0; next < 100000;) {
      const Batch batch = endless.next().value();
      ASSERT_EQ(batch.columns[0].getInt(0), next);
      next += static_cast<int64_t>(batch.rowCount);
    }
    EXPECT_EQ(query(connection, "SELECT 1"), Lines{"1"});
  }
  connection.execute(kEndlessQuery);
  EXPECT_EQ(query(connection, "SELECT 2"), Lines{"2"});
}

TEST_F(Library, AResultKeepsItsDataAndReportsALateFailure) {
  EXPECT_EQ(connection.execute("CREATE TABLE t AS SELECT id FROM range(200000)").rowsWritten(), 200000);
  Result reading = connection.execute("SELECT id FROM t");
  connection.execute("DROP TABLE t");
  EXPECT_EQ(linesOf(std::move(reading)).size(), 200000);

  Result failing = connection.execute("SELECT assert_true(id < 100000) FROM range(200000)");
  EXPECT_THROW(linesOf(std::move(failing)), Error);
}

TEST_F(Library, AParameterIsNeverReadAsSql) {
  connection.execute("CREATE TABLE t (id INT, note STRING, day DATE); SET hivevar:x=1");
  const PreparedStatement insert = connection.prepare("INSERT INTO t VALUES (?, ?, ?)");
  const std::string hostile = R"('); DROP TABLE t; -- \n ${x} ?)";
  EXPECT_EQ(insert.parameterCount(), 3);
  EXPECT_EQ(insert.execute({1, hostile, "2024-02-29"}).rowsWritten(), 1);
  insert.execute({2, "plain", nullptr});
  const PreparedStatement find = connection.prepare("SELECT id, note, day, '?' FROM t WHERE note = ?");
  EXPECT_EQ(linesOf(find.execute({hostile})), Lines{"1\t" + hostile + "\t2024-02-29\t?"});
  EXPECT_EQ(linesOf(find.execute({"plain"})), Lines{"2\tplain\tNULL\t?"});
  EXPECT_EQ(linesOf(find.execute({"' OR ''='"})), Lines{});
}

TEST_F(Library, TypedTextIsAValueOfItsKind) {
  const PreparedStatement show = connection.prepare("SELECT typeof(v), string(v) FROM (SELECT ? AS v)");
  const auto shown = [&](TypeKind kind, const char* text) { return linesOf(show.execute({TypedText{kind, text}})); };
  EXPECT_EQ(shown(TypeKind::Decimal, "-12.50"), Lines{"decimal(4,2)\t-12.50"});
  EXPECT_EQ(shown(TypeKind::Decimal, "1E+3"), Lines{"decimal(4,0)\t1000"});
  EXPECT_EQ(shown(TypeKind::Date, "2024-02-29"), Lines{"date\t2024-02-29"});
  EXPECT_EQ(shown(TypeKind::Timestamp, "2024-02-29T08:00:00+08:00"), Lines{"timestamp\t2024-02-29 00:00:00"});
  EXPECT_EQ(shown(TypeKind::Binary, "ab"), Lines{"binary\tab"});
  for (const char* wrong : {"", "NaN", "1.2.3", "1e99"}) EXPECT_THROW(shown(TypeKind::Decimal, wrong), Error) << wrong;
  EXPECT_THROW(shown(TypeKind::Date, "2023-02-29"), Error);
  EXPECT_THROW(shown(TypeKind::Array, "[]"), Error);
}

TEST_F(Library, TheLastResultHasTheWarningsOfEarlierStatements) {
  Result result = connection.execute("SELECT '${first}'; SELECT 2; SELECT '${second}'");
  while (result.next()) continue;
  ASSERT_EQ(result.warnings().size(), 2);
  EXPECT_NE(result.warnings()[0].find("${first}"), std::string::npos);
}

TEST_F(Library, PreparedStatementsRefuseMisuse) {
  EXPECT_THROW(connection.prepare("SELECT ?").execute(), Error);
  EXPECT_THROW(connection.prepare("SELECT ?").execute({1, 2}), Error);
  EXPECT_THROW(connection.prepare("SELECT 1; SELECT 2"), Error);
  EXPECT_THROW(connection.prepare("SELEC 1"), Error);
  EXPECT_THROW(connection.execute("SELECT ?"), Error);
}

TEST_F(Library, AnotherThreadCancels) {
  connection.execute("CREATE TABLE t AS SELECT 1 AS n");
  expectCancelled([&] { query(connection, kEndlessQuery); });
  expectCancelled([&] { connection.execute(std::string("INSERT OVERWRITE t ") + kEndlessQuery + "; DROP TABLE t"); });
  connection.cancel();
  EXPECT_EQ(query(connection, "SELECT n FROM t"), Lines{"1"});
}

TEST_F(Library, ProgressRisesAsRowsAreRead) {
  EXPECT_EQ(connection.progress(), 0);
  Result result = connection.execute("SELECT id FROM range(20000000)");
  std::vector<double> seen;
  while (result.next()) seen.push_back(connection.progress());
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_LT(seen.front(), 0.5);
  EXPECT_EQ(connection.progress(), 1);
}

TEST_F(Library, ConnectionsShareTablesButNotSessions) {
  Connection other = database.connect();
  connection.execute("CREATE TABLE t AS SELECT 1; CREATE TEMPORARY VIEW v AS SELECT 2; CREATE DATABASE d; USE d");
  connection.set("hivevar:day", "monday");
  EXPECT_EQ(query(other, "SELECT * FROM t"), Lines{"1"});
  EXPECT_THROW(other.execute("SELECT * FROM v"), Error);
  EXPECT_EQ(other.currentDatabase(), "default");
  EXPECT_EQ(other.setting("day"), std::nullopt);
  EXPECT_EQ(connection.setting("day"), "monday");
}

TEST_F(Library, ThreadsSeeOnlyWholeStatements) {
  connection.execute("CREATE TABLE t (amount INT)");
  const auto writeAndRead = [&] {
    Connection own = database.connect();
    Appender appender(own, "t");
    for (int round = 1; round <= 10; ++round) {
      own.execute("INSERT INTO t VALUES (5), (-5)");
      appender.append({round});
      EXPECT_EQ(query(own, "SELECT sum(amount) FROM t"), Lines{"0"});
      appender.append({-round});
      appender.commit();
    }
  };
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) thread = std::async(std::launch::async, writeAndRead);
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(query(connection, "SELECT count(*), sum(amount) FROM t"), Lines{"160\t0"});
}

TEST(LibraryLifetimes, ObjectsGoInAnyOrder) {
  std::vector<size_t> order(5);
  std::iota(order.begin(), order.end(), 0);
  do {
    std::optional<Database> database(std::in_place, DatabaseOptions{.threads = 1});
    std::optional connection = database->connect();
    connection->execute("CREATE TABLE t AS SELECT repeat('long', 9) AS s");
    std::optional prepared = connection->prepare("SELECT s FROM t");
    std::optional result = connection->execute(kEndlessRows);
    std::optional<Appender> appender(std::in_place, *connection, "t");
    const Column column = prepared->execute().next().value().columns[0];
    for (const size_t gone : order) {
      if (gone == 0) database.reset();
      if (gone == 1) connection.reset();
      if (gone == 2) prepared.reset();
      if (gone == 3) result.reset();
      if (gone == 4) appender.reset();
      ASSERT_TRUE(!prepared || prepared->execute().next());
      ASSERT_TRUE(!result || result->next());
      if (appender) appender->append({"more"});
    }
    ASSERT_EQ(column.getString(0), "longlonglonglonglonglonglonglonglong");
  } while (std::ranges::next_permutation(order).found);
}

void runOnSmallStack(std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<size_t>(64 << 10, PTHREAD_STACK_MIN));
  const auto entry = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, entry, &action), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

std::string nested(const std::string& before, const std::string& core, const std::string& after, size_t depth = 900) {
  std::string text;
  for (size_t i = 0; i < depth; ++i) text += before;
  text += core;
  for (size_t i = 0; i < depth; ++i) text += after;
  return text;
}

TEST_F(Library, ADeepStatementNeedsLittleOfTheHostsStack) {
  runOnSmallStack([&] {
    EXPECT_EQ(query(connection, "SELECT " + nested("abs(", "id - 7", ")") + " FROM range(1)"), Lines{"7"});
    EXPECT_EQ(linesOf(connection.prepare("SELECT " + nested("", "?", " + 1")).execute({1})), Lines{"901"});
    EXPECT_EQ(query(connection, nested("SELECT * FROM (", "SELECT 1", ")")), Lines{"1"});
    EXPECT_NE(errorOf(connection, "SELECT " + nested("abs(", "missing", ")")).find("`missing`"), std::string::npos);
    EXPECT_NE(errorOf(connection, "SELECT " + nested("(", "1", ")", 5000)).find("nested"), std::string::npos);
  });
}

}  // namespace
}  // namespace osmia::testing
