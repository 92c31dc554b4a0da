// What the server is built on. tests/server has the guards, as its clients meet them.

#include <gtest/gtest.h>

#include "osmia/appender.h"
#include "osmia/catalog.h"

namespace osmia::testing {
namespace {

std::string classOfErrorIn(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.errorClass();
  }
  return "none";
}

TEST(Guest, HasFewerRightsThanTheOwnerOfTheSameDatabase) {
  const Database database({.settings = {{"fs.s3a.secret.key", "dummy"}}});
  Connection owner = database.connect();
  Connection guest = database.connect({.name = "ann", .isReadOnly = true});
  owner.execute("CREATE TABLE t AS SELECT 1 AS a");
  EXPECT_EQ(guest.execute("SELECT current_user() FROM t").next()->columns[0].text(0), "ann");
  EXPECT_EQ(owner.setting("fs.s3a.secret.key"), "dummy");
  EXPECT_EQ(classOfErrorIn([&] { guest.setting("fs.s3a.secret.key"); }), "INSUFFICIENT_PERMISSIONS");
  EXPECT_EQ(classOfErrorIn([&] { guest.runFileCommand({"-ls", "/"}, {}); }), "INSUFFICIENT_PERMISSIONS");
  EXPECT_EQ(classOfErrorIn([&] { guest.prepare("DROP TABLE t").execute(); }), "READ_ONLY_CONNECTION");
  EXPECT_EQ(classOfErrorIn([&] { Appender(guest, "t"); }), "READ_ONLY_CONNECTION");
}

TEST(StopToken, EndsOneResultAndLeavesTheOthers) {
  Connection connection = Database().connect();
  std::stop_source stop;
  Result stopped = connection.execute("SELECT id FROM range(9000000000000000)", stop.get_token());
  Result other = connection.execute("SELECT id FROM range(9000000000000000)");
  stop.request_stop();
  EXPECT_THROW(stopped.next(), CancelledError);
  EXPECT_THROW(connection.execute("SELECT 1", stop.get_token()), CancelledError);
  EXPECT_EQ(other.next()->columns[0].getInt(1), 1);
}

TEST(CatalogListing, GivesTablesWithTheirDeclarations) {
  Connection connection = Database().connect();
  connection.execute(
      "CREATE DATABASE shop; CREATE TABLE shop.b (code CHAR(3) COMMENT 'ISO'); CREATE VIEW shop.a AS SELECT 1 AS one; "
      "CREATE TABLE shop.left_out (n INT); CREATE TEMPORARY VIEW own AS SELECT 1");
  const auto isShort = [](std::string_view name) { return name.size() < 4; };
  EXPECT_EQ(listDatabases(connection), (std::vector<std::string>{"default", "shop"}));
  const std::vector<TableSummary> tables = listTables(connection, "SHOP", isShort);
  ASSERT_EQ(tables.size(), 2);
  EXPECT_TRUE(tables[0].isView);
  EXPECT_EQ(tables[1].columns[0].name, "code");
  EXPECT_EQ(tables[1].declarations[0].charLength, 3);
  EXPECT_EQ(tables[1].declarations[0].comment, "ISO");
  EXPECT_EQ(listTables(connection, "", isShort).at(0).name, "own");
  EXPECT_TRUE(listTables(connection, "missing", isShort).empty());
}

}  // namespace
}  // namespace osmia::testing
