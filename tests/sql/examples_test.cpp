#include <gtest/gtest.h>

#include "tests/support/sql_test.h"
#include "tests/support/test_context.h"

namespace osmia::testing {
namespace {

/// Runs the script twice in one warehouse, opened anew each time.
void expectRows(const std::string& script, const Lines& expected) {
  const engine::ScratchFolder folder;
  for (int run = 0; run < 2; ++run) {
    Lines rows;
    EXPECT_NO_THROW(Database({.warehouse = folder.path()}).connect().runFile(script, [&](Result& result) {
      while (const auto batch = result.next()) {
        for (size_t row = 0; row < batch->rowCount; ++row) {
          std::string& line = rows.emplace_back();
          for (const Column& column : batch->columns) line += (line.empty() ? "" : " ") + column.text(row);
        }
      }
      EXPECT_EQ(result.warnings(), Lines());
    }));
    EXPECT_EQ(rows, expected) << "run " << run;
  }
}

TEST(Examples, HotProducts) {
  expectRows("examples/hot_products.sql",
             {"east A umbrella 7 hangzhou,shanghai 自营", "east A backpack 4 hangzhou,shanghai 自营",
              "east A kettle 2 hangzhou 自营", "north A kettle 6 beijing,tianjin 自营",
              "north A lamp 4 beijing,tianjin 第三方", "north A teapot 3 beijing,tianjin 第三方",
              "south B fan 5 guangzhou,shenzhen 第三方", "south B umbrella 3 guangzhou,shenzhen 自营",
              "south B teapot 2 guangzhou 第三方"});
}

TEST(Examples, AreaRanking) {
  expectRows("examples/area_ranking.sql",
             {"east umbrella 7 1", "east backpack 4 2", "east kettle 2 3", "north kettle 6 1", "north fan 4 2",
              "north lamp 4 2", "south fan 5 1", "south umbrella 3 2", "south teapot 2 3"});
}

TEST(Examples, TopCourses) {
  expectRows("examples/top_courses.sql", {"458655 5", "458655_2 4", "1207 3", "1207_14 2", "93 1"});
}

TEST(Examples, JsonLogs) {
  expectRows("examples/json_logs.sql", {"login 7 beijing verify", "order 12 shanghai cart", "order 7 beijing cart",
                                        "search 21 NULL NULL", "login verify 1 300.0", "order cart 2 100.0",
                                        "order coupon 1 45.0", "order pay 2 750.0", "search NULL 1 NULL"});
}

}  // namespace
}  // namespace osmia::testing
