// What is cut up for many threads gives the same rows as what one thread does in one piece.

#include <gtest/gtest.h>

#include <thread>

#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

const std::string kRows = R"(
    WITH w AS (SELECT id, id * 7919 % 150000 AS k, if(id % 97 = 0, NULL, id % 1000) AS g, cast(id / 70001 AS INT) AS p,
                      if(id % 50021 = 7, concat('a rather long text ', id), NULL) AS rare,
                      if(id % 13 = 0, NULL, concat('text-', id * 31 % 5000)) AS s FROM range(150000)) )";

Lines withThreads(unsigned threads, const std::string& sql) {
  Connection connection = Database({.threads = threads, .memoryLimit = "2GB"}).connect();
  return query(connection, kRows + sql);
}

class ManyThreads : public ::testing::TestWithParam<std::string> {};

TEST_P(ManyThreads, GiveTheRowsOfOne) {
  const Lines expected = withThreads(1, GetParam());
  ASSERT_FALSE(expected.empty());
  EXPECT_EQ(withThreads(32, GetParam()), expected);
}

INSTANTIATE_TEST_SUITE_P(
    Operators, ManyThreads,
    ::testing::Values(
        "SELECT id FROM w ORDER BY g DESC, s LIMIT 20 OFFSET 120000",
        "SELECT id FROM (SELECT id FROM w WHERE k < 5 UNION ALL SELECT -id FROM range(40000) WHERE id % 9999 = 0)",
        "SELECT p, hash(collect_list(id)), first(id), last(s) FROM (SELECT * FROM w SORT BY k) GROUP BY p ORDER BY p",
        "SELECT hash(collect_list(id)), first(s, true) FROM (SELECT * FROM w ORDER BY g DESC)",
        "SELECT sum(hash(*)) FROM (SELECT k % 90000, count(*), max(s) FROM w GROUP BY 1)",
        "SELECT sum(hash(*)) FROM (SELECT id, row_number() OVER (PARTITION BY g ORDER BY p) FROM (SELECT * FROM w "
        "ORDER BY k))",
        "SELECT count(*), sum(hash(x.id, y.id, y.a)) FROM w x FULL JOIN (SELECT *, array(s, rare) a, struct(g) t FROM "
        "w) "
        "y ON x.k * 1000003 = y.id * 1000003 + y.t.g % 2",
        "SELECT count(*), sum(hash(x.id, y.id)) FROM w x JOIN w y ON x.k = y.k % 70000 WHERE y.g < 900"));

/// A partition that one thread has to itself is one chunk. The same rows without PARTITION BY are cut into many.
class WindowInChunks : public ::testing::TestWithParam<std::string> {};

TEST_P(WindowInChunks, GivesTheValuesOfOneChunk) {
  const auto sumOf = [&](const std::string& partition, const std::string& morePartition) {
    std::string function = GetParam();
    function.replace(function.find("OVER ("), 6, "OVER (" + partition);
    if (const size_t at = function.find("AND PARTITION "); at != std::string::npos)
      function.replace(at, 14, morePartition);
    return "SELECT count(v), sum(hash(id, v)) FROM (SELECT id, " + function + " AS v FROM w)";
  };
  const Lines expected = withThreads(1, sumOf("PARTITION BY id DIV 1000000 ", ", "));
  ASSERT_EQ(expected.size(), 1);
  EXPECT_EQ(withThreads(8, sumOf("", "PARTITION BY ")), expected);

  Connection scarce = Database({.threads = 2, .memoryLimit = "64MB"}).connect();
  EXPECT_EQ(query(scarce, kRows + sumOf("", "PARTITION BY ")), expected);
}

INSTANTIATE_TEST_SUITE_P(
    Functions, WindowInChunks,
    ::testing::Values(
        "rank() OVER (ORDER BY p DESC, g)", "dense_rank() OVER (AND PARTITION p ORDER BY s)",
        "cume_dist() OVER (AND PARTITION p ORDER BY k DIV 40000)", "ntile(7) OVER (AND PARTITION p ORDER BY k)",
        "lag(s, 20000, rare) OVER (AND PARTITION p ORDER BY k)", "lead(rare, 2) IGNORE NULLS OVER (ORDER BY id)",
        "last_value(rare, true) OVER (AND PARTITION p ORDER BY id)",
        "nth_value(s, 30000) IGNORE NULLS OVER (ORDER BY k ROWS BETWEEN 9000 PRECEDING AND UNBOUNDED FOLLOWING)",
        "sum(k) OVER (ORDER BY p)", "sum(k / 10) OVER (ORDER BY id)", "max(s) OVER (AND PARTITION p)",
        "avg(g) OVER (AND PARTITION p ORDER BY k ROWS BETWEEN UNBOUNDED PRECEDING AND 20000 PRECEDING)",
        "count(DISTINCT s) OVER (AND PARTITION p ORDER BY k)", "size(collect_set(k) OVER (AND PARTITION p))",
        "min(k) OVER (ORDER BY id ROWS BETWEEN 5 PRECEDING AND 2 FOLLOWING)",
        "collect_list(g) OVER (AND PARTITION p ORDER BY k ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING)",
        "sum(k) OVER (AND PARTITION p ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
        "sum(k) OVER (ORDER BY g DESC RANGE BETWEEN 400 PRECEDING AND 100 PRECEDING)",
        "count(*) OVER (ORDER BY p RANGE BETWEEN 1 FOLLOWING AND 1 FOLLOWING)"));

TEST(ManyConnections, EachSortsMoreThanTheLimit) {
  const Database database({.threads = 2, .memoryLimit = "64MB"});
  std::vector<Lines> results(6);
  {
    std::vector<std::jthread> clients;
    for (Lines& result : results) {
      clients.emplace_back([&] {
        Connection connection = Database(database).connect();
        result =
            query(connection, R"(SELECT id FROM (SELECT id, concat(lpad(id * 7919 % 70000, 6, '0'), repeat('-', 1000)) s
                                      FROM range(70000)) ORDER BY s LIMIT 1 OFFSET 69999)");
      });
    }
  }
  for (const Lines& result : results) EXPECT_EQ(result, Lines{"52321"});
}

TEST(ManyConnections, AResultThatIsNotReadHoldsUpNoOtherStatement) {
  Database database({.threads = 2, .memoryLimit = "64MB"});
  Connection idle = database.connect();
  Result unread = idle.execute("SELECT a.id, b.id FROM range(1000000) a CROSS JOIN range(100000) b");
  ASSERT_TRUE(unread.next());

  Connection busy = database.connect();
  EXPECT_EQ(query(busy, "SELECT id FROM range(500000) ORDER BY -id LIMIT 1 OFFSET 400000"), Lines{"99999"});
}

}  // namespace
}  // namespace osmia::testing
