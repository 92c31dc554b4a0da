// Every operator that holds its input gives the same answer when that does not fit in memory.

#include <gtest/gtest.h>

#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

class Spilling : public ::testing::TestWithParam<std::string> {};

TEST_P(Spilling, ChangesNoAnswer) {
  const std::string wide = R"(
      WITH w AS (SELECT id, id * 7919 % 400000 AS k, if(id % 97 = 0, NULL, id % 1000) AS g, array(id % 3, NULL) AS a,
                        if(id % 1013 = 0, NULL, concat(id * 7919 % 300000, repeat('-', 100))) AS s FROM range(400000)) )";
  Connection ample = Database({.threads = 2}).connect();
  Connection scarce = Database({.threads = 2, .memoryLimit = "64MB"}).connect();
  scarce.execute("SET osmia.optimizer.disable=choose_build_side");
  const Lines expected = query(ample, wide + GetParam());
  ASSERT_FALSE(expected.empty());
  EXPECT_EQ(query(scarce, wide + GetParam()), expected);
  const Lines profile = query(scarce, "EXPLAIN ANALYZE " + wide + GetParam());
  EXPECT_TRUE(std::any_of(profile.begin(), profile.end(),
                          [](const std::string& line) { return line.find("spilled=") != std::string::npos; }));
}

INSTANTIATE_TEST_SUITE_P(
    Operators, Spilling,
    ::testing::Values(
        "SELECT count(*), sum(hash(*)) FROM (SELECT s, a, count(*), max(id), avg(g) FROM w GROUP BY s, a)",
        "SELECT count(DISTINCT s), count(DISTINCT k, a), sum(g) FROM w",
        "SELECT sum(hash(m, sort_array(l), sort_array(d))) FROM (SELECT k % 50000 m, collect_list(s) l, collect_set(s) "
        "d FROM w GROUP BY 1)",
        "SELECT count(*), sum(hash(x.id, y.id, y.a)) FROM w x JOIN w y ON x.s = y.s",
        "SELECT count(*), sum(hash(x.id, y.id)) FROM w x FULL JOIN w y ON x.s = y.s AND x.g < y.g",
        "SELECT count(*), sum(id) FROM w x WHERE NOT EXISTS (SELECT 1 FROM w y WHERE y.s = x.s AND y.id > x.id)",
        "SELECT s IN (SELECT concat('1', s) FROM w) AS found, count(*) FROM w GROUP BY found ORDER BY found",
        "SELECT count(*), sum(hash(x.id, y.s)) FROM w x RIGHT JOIN (SELECT if(id % 10 = 0, id, NULL) n, s FROM w) y ON "
        "x.id = y.n",
        "SELECT count(*), sum(hash(x.id, y.s)) FROM range(3) x FULL JOIN w y ON x.id = y.id DIV 390000 AND y.k % 2 = 0",
        "SELECT id FROM range(4) x LEFT ANTI JOIN w y ON y.s < string(x.id) ORDER BY id",
        "SELECT count(*), sum(hash(x.id, y.s)) FROM range(4) x LEFT JOIN w y ON y.k % 1000 < x.id",
        "SELECT sum(hash(*)) FROM (SELECT id, s, repeat(s, 9) FROM w ORDER BY k LIMIT 100000)",
        "SELECT count(*), sum(hash(*)) FROM (SELECT s, id, rank() OVER (ORDER BY id % 2) n FROM w) WHERE n = 1",
        "SELECT count(*), sum(hash(*)) FROM (SELECT s, id, dense_rank() OVER (PARTITION BY id % 2 ORDER BY id % 5) n "
        "FROM w) WHERE n <= 4",
        "SELECT sum(hash(*)) FROM (SELECT id, last_value(s, true) OVER (ORDER BY k) FROM w)",
        "SELECT g, hash(collect_list(id)) FROM (SELECT * FROM w ORDER BY s) GROUP BY g ORDER BY g LIMIT 5",
        "SELECT id, a FROM w ORDER BY s DESC NULLS FIRST, g LIMIT 50 OFFSET 250000",
        "SELECT sum(hash(*)) FROM (SELECT id, rank() OVER (PARTITION BY g ORDER BY s), max(s) OVER (PARTITION BY g) "
        "FROM w)",
        "SELECT sum(hash(*)) FROM (SELECT s, id, row_number() OVER (PARTITION BY k % 250000 ORDER BY s, id) n FROM w) "
        "WHERE n = 1",
        R"(SELECT sum(hash(*)) FROM (SELECT s, dense_rank() OVER o, ntile(7) OVER t, cume_dist() OVER o, sum(k) OVER o,
             lag(s, 3000) OVER t, min(k) OVER (t ROWS BETWEEN 5 PRECEDING AND 2 FOLLOWING),
             count(k) OVER (o RANGE BETWEEN 2 PRECEDING AND CURRENT ROW) FROM w
           WINDOW o AS (ORDER BY g), t AS (PARTITION BY id % 2 ORDER BY k)))"));

TEST(MemoryLimit, HoldsForManyOperatorsThatAreEachSmall) {
  Connection scarce = Database({.threads = 2, .memoryLimit = "64MB"}).connect();
  for (const std::string branch :
       {"SELECT id * 7919 AS k, sum(id + #), max(id), min(id) FROM range(20000) GROUP BY 1",
        "SELECT id, rank() OVER (ORDER BY id % (# + 2)) AS r, id AS a, id AS b FROM range(20000)",
        "SELECT a.id, s FROM range(20000) a LEFT JOIN (SELECT id * 7 AS id, concat('some longer text', id + #) AS s "
        "FROM range(20000)) b USING (id)"}) {
    std::string all;
    for (int i = 0; i < 60; ++i)
      all += (i > 0 ? " UNION ALL " : "") + std::string(branch).replace(branch.find('#'), 1, std::to_string(i));
    EXPECT_EQ(query(scarce, "SELECT count(*), max(hash(*)) > 0 FROM (" + all + ")"), Lines{"1200000\ttrue"}) << branch;
  }
}

TEST(MemoryLimit, HoldsForWideRowsThatSortNextToEachOther) {
  Connection scarce = Database({.threads = 2, .memoryLimit = "64MB"}).connect();
  EXPECT_EQ(query(scarce,
                  R"(SELECT id, length(s) FROM (SELECT id, repeat('x', if(id % 100 = 0, 20000, 1)) s FROM range(300000))
                             ORDER BY s, id LIMIT 1 OFFSET 299999)"),
            Lines{"299900\t20000"});
}

TEST(MemoryLimit, WhatCannotSpillIsAnErrorThatNamesTheLimit) {
  Connection scarce = Database({.threads = 2, .memoryLimit = "64MB"}).connect();
  for (const char* sql :
       {"SELECT size(collect_list(concat(repeat('x', 100), id))) FROM range(1000000)",
        "SELECT length(repeat('x', 100000000 + id)) FROM range(1)",
        "SELECT max(size(l)) FROM (SELECT collect_list(repeat('x', 1000)) OVER () l FROM range(99000))"})
    EXPECT_NE(errorOf(scarce, sql).find("memory limit of 64MB"), std::string::npos) << sql;
  EXPECT_EQ(query(scarce, "SELECT max(c) FROM (SELECT size(collect_set(id) OVER (ORDER BY id)) c FROM range(5000))"),
            Lines{"5000"});
}

}  // namespace
}  // namespace osmia::testing
