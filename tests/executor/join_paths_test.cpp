// Joins without a plain equality, through their indexes and by trying every pair.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

class JoinPaths : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (const auto& [name, rows] : {std::pair("a", 300), std::pair("b", 1100)}) {
      connection.execute(fmt::format(R"(
          CREATE TABLE {0} AS SELECT id, k, x, y, x + nullif(pmod(hash(id, 4), 40), 7) AS hi,
            concat('2024-01-01 00:', lpad(x, 5, '0')) AS s, date_add(DATE '2024-01-01', x) AS day, array(k, y) AS list,
            cast(x / 7 AS DECIMAL(30, 9)) AS wide, element_at(array(double('NaN'), double('-inf'), -0.0, x / 10), int(least(id % 50 + 1, 4))) AS d,
            CASE id % 60 WHEN 0 THEN 2147483647 - y WHEN 1 THEN -2147483648 + y ELSE x END AS edge
          FROM (SELECT id, nullif(pmod(hash(id, '{0}'), 4), 3) AS k, if(id % 37 = 0, NULL, pmod(hash(id, 2, '{0}'), 900)) AS x,
                       nullif(pmod(hash(id, 3, '{0}'), 30), 11) AS y FROM range({1})))",
                                     name, rows));
    }
  }

  /// No path can be made of a condition inside IF.
  void expectAsEveryPair(const std::string& format) {
    const Lines expected = query(connection, fmt::format(fmt::runtime(format), "if(" + GetParam() + ", true, false)"));
    EXPECT_EQ(query(connection, fmt::format(fmt::runtime(format), GetParam())), expected) << format;
  }

  Connection connection = Database({.threads = 2}).connect();
};

TEST_P(JoinPaths, FindThePairsOfANestedLoop) {
  ASSERT_NE(query(connection, "SELECT count(*) FROM a JOIN b ON " + GetParam()), Lines{"0"});
  for (const std::string kind : {"INNER", "LEFT", "FULL"})
    expectAsEveryPair("SELECT count(*), sum(hash(a.id, b.id)) FROM a " + kind + " JOIN b ON {}");
  for (const std::string kind : {"SEMI", "ANTI"}) {
    expectAsEveryPair("SELECT count(*), sum(hash(id)) FROM a " + kind + " JOIN b ON {}");
    expectAsEveryPair("SELECT count(*), sum(hash(id)) FROM b " + kind + " JOIN a ON {}");
  }
  expectAsEveryPair("SELECT sum(hash(id, EXISTS (SELECT 1 FROM b WHERE {}))) FROM a");
}

INSTANTIATE_TEST_SUITE_P(
    Conditions, JoinPaths,
    ::testing::Values("a.x BETWEEN b.x AND b.hi", "b.x >= a.x AND b.x < a.hi", "a.x < b.hi AND a.hi > b.x",
                      "a.x > b.hi + 800", "a.k = b.k AND a.s > b.s AND a.y <= b.y",
                      "a.k <=> b.k AND a.day BETWEEN b.day AND date_add(b.day, 9)", "a.d <= b.d AND a.d >= b.d - 0.2",
                      "a.list < b.list AND a.x > b.x + 700", "a.wide BETWEEN b.wide AND b.wide + 1",
                      "abs(a.x - b.x) < 3", "abs(a.d - b.d) <= 0.3", "b.edge - a.edge BETWEEN -4 AND 40",
                      "datediff(a.day, b.day) BETWEEN 1 AND 7", "a.wide - b.wide >= 120.0", "a.d - b.d > 85",
                      "a.x = b.x OR a.hi = b.x + 1 OR a.s = b.s", "a.x IN (b.x, b.hi)",
                      "a.k = b.k AND (a.x = b.x OR (a.y = b.y AND b.x < 50))",
                      "a.x <=> b.hi OR a.x BETWEEN b.x AND b.x + 2"));

TEST(JoinRanges, AValueThatNoPairAsksForMayFail) {
  Connection connection = Database().connect();
  EXPECT_EQ(query(connection, R"(SELECT count(*) FROM range(100) a JOIN range(200) b
                                 ON a.id DIV 100 = b.id DIV 100 AND a.id < if(b.id < 100, b.id, raise_error('unmatched')))"),
            Lines{"4950"});
}

TEST(RowNotIn, MarksAsAComparisonWithEveryRow) {
  Connection connection = Database().connect();
  for (const int nullsEvery : {5, 40, 100000}) {
    const std::string columns = fmt::format(
        "nullif(pmod(hash(id, 1, salt), 6), id % {0} * 9) p, nullif(pmod(hash(id, 2, salt), 7), id % {0} * 9 + 1) q, "
        "nullif(string(pmod(hash(id, 3, salt), 5)), string(id % {0} * 9 + 2)) r, nullif(id % 3, id % {0} * 9 + 2) t",
        nullsEvery);
    connection.execute(fmt::format(R"(
        CREATE OR REPLACE TABLE a AS SELECT id, {0} FROM (SELECT id, 1 salt FROM range(400));
        CREATE OR REPLACE TABLE b AS SELECT id, {0} FROM (SELECT id, 2 salt FROM range(30)))",
                                   columns));
    for (const auto& [list, equal] : {std::pair("p, q", "a.p = b.p AND a.q = b.q"),
                                      std::pair("p, q, r, t", "a.p = b.p AND a.q = b.q AND a.r = b.r AND a.t = b.t")}) {
      for (const std::string correlation : {"true", "b.id % 2 = a.id % 2"}) {
        const Lines expected = query(connection, fmt::format(R"(
            SELECT a.id, CASE WHEN bool_or({0}) THEN false WHEN NOT bool_or(({0}) IS NULL) THEN true END
            FROM a JOIN b ON {1} GROUP BY a.id ORDER BY a.id)",
                                                             equal, correlation));
        EXPECT_EQ(
            query(connection, fmt::format("SELECT id, ({0}) NOT IN (SELECT {0} FROM b WHERE {1}) FROM a ORDER BY id",
                                          list, correlation)),
            expected);
      }
    }
  }
}

}  // namespace
}  // namespace osmia::testing
