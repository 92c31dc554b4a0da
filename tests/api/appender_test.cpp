#include "osmia/appender.h"

#include <gtest/gtest.h>

#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

std::string messageOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

class Appending : public ::testing::Test {
 protected:
  Database database{{.threads = 2, .memoryLimit = "64MB"}};
  Connection connection = database.connect();
};

TEST_F(Appending, NothingShowsBeforeTheCommit) {
  connection.execute("CREATE TABLE t (id INT)");
  Appender appender(connection, "t");
  appender.append({1});
  appender.append({2});
  EXPECT_EQ(query(connection, "SELECT id FROM t"), Lines{});
  EXPECT_EQ(appender.commit(), 2);
  EXPECT_EQ(appender.commit(), 0);
  appender.append({3});
  EXPECT_EQ(appender.commit(), 1);
  Appender(connection, "t").append({4});
  EXPECT_EQ(sorted(query(connection, "SELECT id FROM t")), (Lines{"1", "2", "3"}));
}

TEST_F(Appending, ValuesConvertAsInInsert) {
  const std::vector<Parameter> values{nullptr, true, 300, -2.75, "12.345", 5000000000, "2024-02-29 10:00:00",
                                      "",      false};
  connection.set("spark.sql.session.timeZone", "Asia/Shanghai");
  for (const std::string type :
       {"BOOLEAN", "TINYINT", "INT", "BIGINT", "FLOAT", "DECIMAL(6,2)", "STRING", "CHAR(30)", "DATE", "TIMESTAMP"}) {
    connection.execute("DROP TABLE IF EXISTS a; CREATE TABLE a (n INT, v " + type + ")");
    connection.execute("DROP TABLE IF EXISTS b; CREATE TABLE b LIKE a");
    Appender appender(connection, "a");
    const PreparedStatement insert = connection.prepare("INSERT INTO b VALUES (?, ?)");
    for (int n = 0; const Parameter& value : values) {
      ++n;
      const bool isTaken = messageOf([&] { insert.execute({n, value}); }) == "no error";
      EXPECT_EQ(messageOf([&] { appender.append({n, value}); }) == "no error", isTaken) << type << n;
    }
    EXPECT_GE(appender.commit(), 4);
    EXPECT_EQ(query(connection, "SELECT * FROM a ORDER BY n"), query(connection, "SELECT * FROM b ORDER BY n")) << type;
  }
}

TEST_F(Appending, ARefusedRowLeavesTheOthers) {
  connection.execute("CREATE TABLE t (note STRING, tags ARRAY<INT>, bytes BINARY)");
  Appender appender(connection, "t");
  appender.append({"first", nullptr, "\xff"});
  EXPECT_EQ(messageOf([&] { appender.append({"short"}); }), "row 2 has 1 value(s), but `t` takes 3 here");
  EXPECT_TRUE(messageOf([&] { appender.append({"a", 1, ""}); }).starts_with("row 2, column `tags` of `t`: "));
  EXPECT_EQ(messageOf([&] { appender.append({"a\xff", nullptr, ""}); }),
            "row 2, column `note` of `t`: the text is not valid UTF-8 at byte 1");
  appender.append({"second", nullptr, nullptr});
  appender.commit();
  EXPECT_EQ(query(connection, "SELECT note, tags, hex(bytes) FROM t"),
            (Lines{"first\tNULL\tFF", "second\tNULL\tNULL"}));
}

TEST_F(Appending, ColumnsAreChosenByNameAndPartitionsByValue) {
  connection.execute("CREATE DATABASE d; CREATE TABLE d.t (id INT, n INT DEFAULT 7) PARTITIONED BY (day STRING)");
  Appender appender(connection, "D.t", {"DAY", "id"});
  appender.append({"mon", 1});
  appender.append({"tue", 2});
  appender.commit();
  EXPECT_EQ(query(connection, "SELECT * FROM d.t ORDER BY id"), (Lines{"1\t7\tmon", "2\t7\ttue"}));
  EXPECT_EQ(query(connection, "SHOW PARTITIONS d.t"), (Lines{"day=mon", "day=tue"}));
}

TEST_F(Appending, BadNamesAreRefusedAtOnce) {
  connection.execute("CREATE TABLE t (id INT); CREATE VIEW v AS SELECT 1");
  EXPECT_THROW(Appender(connection, "t; DROP TABLE t"), Error);
  EXPECT_EQ(messageOf([&] { const Appender appender(connection, "v"); }), "`v` is a view, not a table");
  EXPECT_THROW(Appender(connection, "t", {"missing"}), Error);
  EXPECT_THROW(Appender(connection, "t", {"id", "ID"}), Error);
}

TEST_F(Appending, AFailedCommitKeepsTheRows) {
  connection.execute("CREATE TEMPORARY TABLE t (id INT)");
  Appender appender(connection, "t");
  appender.append({1});
  connection.execute("DROP TABLE t");
  EXPECT_THROW(appender.commit(), Error);
  connection.execute("CREATE TEMPORARY TABLE t (note STRING, id BIGINT)");
  appender.append({2});
  EXPECT_EQ(appender.commit(), 2);
  EXPECT_EQ(query(connection, "SELECT * FROM t"), (Lines{"NULL\t1", "NULL\t2"}));
}

TEST_F(Appending, TakesMoreThanTheMemoryLimit) {
  connection.execute("CREATE TABLE t (id BIGINT, note STRING)");
  Appender appender(connection, "t");
  std::vector<Parameter> row{0, std::string(1000, 'x')};
  for (int id = 0; id < 100000; ++id) {
    row[0] = id;
    appender.append(row);
  }
  EXPECT_EQ(appender.commit(), 100000);
  EXPECT_EQ(query(connection, "SELECT count(DISTINCT id), sum(id), sum(length(note)) FROM t"),
            Lines{"100000\t4999950000\t100000000"});
}

}  // namespace
}  // namespace osmia::testing
