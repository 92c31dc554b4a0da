// The rules that only act on many rows, against the plain plan. Each test also checks that its rule has acted.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

/// A small star schema. Keys are missing, NULL and repeated here and there, since no rule may count on their being
/// keys.
class OptimizedPlans : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    connection_.emplace(Database().connect());
    for (
        const char* statement : {
            R"(CREATE TABLE sales AS SELECT id, int(id div 4) AS ticket,
                  if(id % 97 = 0, NULL, int(pmod(hash(id), 5100))) AS customer, int(pmod(hash(id, 1), 600)) AS item,
                  int(id % 400) AS day, if(id % 13 = 0, NULL, cast(id % 1000 / 7 AS DECIMAL(9, 2))) AS price
                FROM range(240000))",
            R"(CREATE TABLE customers AS SELECT int(id % 5000) AS customer, concat('the name of ', id % 4990) AS name,
                  if(id % 9 = 0, NULL, concat('city', id % 40)) AS city FROM range(5020))",
            R"(CREATE TABLE items AS SELECT int(id) AS item, if(id % 50 = 0, NULL, concat('a long brand ', id)) AS brand,
                  concat('class', id % 30) AS class FROM range(590))",
            R"(CREATE TABLE days AS SELECT int(id) AS day, string(date_add(DATE '2024-01-01', int(id))) AS dt,
                  int(id % 7) AS weekday, int(id div 7) AS week FROM range(3000))",
            "CREATE TABLE refunds AS SELECT ticket, item, price AS paid FROM sales WHERE id % 11 = 0",
        }) {
      query(*connection_, statement);
    }
  }

  static void TearDownTestSuite() { connection_.reset(); }

  static std::string planOf(const std::string& sql) {
    return fmt::format("{}", fmt::join(query(*connection_, "EXPLAIN " + sql), "\n"));
  }

  /// Returns the number of rows.
  static size_t expectSameWithout(const std::string& rules, const std::string& sql) {
    query(*connection_, "SET osmia.optimizer.disable=" + rules);
    const Lines plain = sorted(query(*connection_, sql));
    query(*connection_, "RESET osmia.optimizer.disable");
    EXPECT_TRUE(sorted(query(*connection_, sql)) == plain) << sql << "\n" << planOf(sql);
    return plain.size();
  }

  static void expectRuleToAct(const std::string& rule, const std::string& sign, const std::string& sql) {
    EXPECT_NE(planOf(sql).find(sign), std::string::npos) << planOf(sql);
    EXPECT_GT(expectSameWithout(rule, sql), 0U) << sql;
  }

  static inline std::optional<Connection> connection_;
};

TEST_F(OptimizedPlans, GroupByAKeyBeforeJoiningWhatDependsOnIt) {
  expectRuleToAct("aggregate_below_join", "Aggregate by [customer] of [partial",
                  R"(SELECT name, city, sum(price * 2), count(*), avg(price), max(id) FILTER (WHERE day > 7)
                     FROM sales JOIN customers USING (customer) GROUP BY name, city)");
  expectRuleToAct("aggregate_below_join", "partial",
                  "SELECT class, count(price) FROM items RIGHT JOIN sales USING (item) GROUP BY class");
}

TEST_F(OptimizedPlans, ACaseOnTheOtherSideChoosesAmongStates) {
  expectRuleToAct("aggregate_below_join", "Aggregate by [day] of [partial sum(price), partial count(price)]",
                  R"(SELECT week, sum(CASE WHEN weekday = 0 THEN price END), sum(if(weekday = 9, price, NULL)),
                       count(CASE WHEN weekday = 9 THEN price END) FROM sales JOIN days USING (day) GROUP BY week)");
}

TEST_F(OptimizedPlans, NoErrorIsRaisedForARowThatAJoinDrops) {
  EXPECT_EQ(expectSameWithout("aggregate_below_join", R"(
      SELECT class, count(assert_true(sales.item < 590)) FROM sales JOIN items ON sales.item + 0 = items.item
      GROUP BY class)"),
            30U);
}

TEST_F(OptimizedPlans, StringKeysBecomeCodes) {
  const std::string groups = R"(SELECT brand, class, ticket, sum(price) AS total, max(brand) AS same
                                FROM sales JOIN items USING (item) GROUP BY brand, class, ticket)";
  expectRuleToAct("encode_group_keys", "to_code", groups);
  // The join's filter passes through the codes, down to the scan.
  expectRuleToAct(
      "encode_group_keys", "to_code",
      "SELECT * FROM (" + groups + ") WHERE class IN (SELECT concat('class', day) FROM days WHERE day < 2)");
}

TEST_F(OptimizedPlans, KeysThatSeemToDependOnAnotherAreOnlyCompared) {
  // The second note does not quite: it differs for an id that comes again much later.
  for (const char* note : {"concat('a note about ', id % 80000)", "if(id = 89999, NULL, string(id % 80000))"}) {
    query(*connection_, "DROP TABLE IF EXISTS notes");
    query(*connection_,
          fmt::format("CREATE TABLE notes AS SELECT id % 80000 AS id, {} AS note FROM range(90000)", note));
    expectRuleToAct("find_dependent_keys", "hashing 1 key(s)",
                    "SELECT note, id, count(*) FROM notes GROUP BY note, id");
  }
}

TEST_F(OptimizedPlans, RowsInTheOrderOfTheirKeyAreGroupedByRanges) {
  // Groups that span tasks; a last row out of order; two runs through the same keys; NULLs. A string is never in order.
  for (const char* key : {"id div 3", "if(id = 239999, 5, id div 3)", "id % 120000", "nullif(id div 3, 70000)"}) {
    const auto groupedBy = [&](const char* type) {
      return sorted(query(*connection_, fmt::format("SELECT cast({} AS {}), count(*), sum(price), max(string(day)) "
                                                    "FROM sales GROUP BY 1",
                                                    key, type)));
    };
    EXPECT_TRUE(groupedBy("BIGINT") == groupedBy("STRING")) << key;
  }
}

TEST_F(OptimizedPlans, SmallAndHugeDecimalsAddUpTheSame) {
  EXPECT_EQ(query(*connection_, R"(
      SELECT sum(cast(if(id = 5000, 1e20BD, id - 9) AS DECIMAL(28, 0))), sum(cast(4e15BD + id AS DECIMAL(18, 0))),
        sum(cast(999999999999999 AS DECIMAL(15, 0))) FROM range(20000) GROUP BY id >= 0)"),
            Lines{"100000000000199805009\t80000000000199990000\t19999999999999980000"});
}

TEST_F(OptimizedPlans, GroupingSetsAreComputedFromEachOther) {
  for (const char* sets : {"ROLLUP (class, brand, day)", "CUBE (class, brand, day)",
                           "GROUPING SETS ((class, day), (brand, day), (day), (day), ())"}) {
    const std::string select =
        "SELECT class, brand, day, grouping_id(), sum(price), avg(id), count(*), min(brand) "
        "FROM sales JOIN items USING (item) ";
    expectRuleToAct("cascade_grouping_sets,encode_group_keys,aggregate_below_expand", "a row each",
                    fmt::format("{} GROUP BY {}", select, sets));
    EXPECT_EQ(expectSameWithout("cascade_grouping_sets", fmt::format("{} WHERE id % 2 > 2 GROUP BY {}", select, sets)),
              0U);
  }
}

TEST_F(OptimizedPlans, BoundsOfStringsTellHowManyRowsPass) {
  const auto isBuildSide = [](const std::string& condition) {
    const std::string plan = planOf("SELECT i.item FROM items i JOIN days d ON i.item = d.week WHERE " + condition);
    return plan.find("default.days") > plan.find("default.items");
  };
  EXPECT_FALSE(isBuildSide("dt >= '2024-02-01' AND dt < '2032-01-01'"));
  EXPECT_TRUE(isBuildSide("dt >= '2024-02-01' AND dt < '2024-03-01'"));
}

TEST_F(OptimizedPlans, FewRowsOfManyBatchesKeepTheirOrder) {
  const std::string sql =
      "SELECT id, price, if(id < 9, 'x', 'y') FROM sales WHERE item < 9 OR id BETWEEN 9000 AND 14000";
  const Lines coalesced = query(*connection_, sql);
  query(*connection_, "SET osmia.optimizer.disable=coalesce_batches");
  EXPECT_TRUE(query(*connection_, sql) == coalesced);
  query(*connection_, "RESET osmia.optimizer.disable");
  EXPECT_GT(coalesced.size(), 5000U);
}

TEST_F(OptimizedPlans, JoinsOfEveryKindGiveTheSameRowsInAnyOrder) {
  // Each may only come after those that it reads.
  const std::vector<std::vector<std::string>> clauses = {
      {"JOIN items i ON s.item = i.item", "LEFT JOIN items i ON s.item = i.item AND i.class < 'class2'"},
      {"JOIN customers c ON c.customer = s.customer AND c.city <> i.class",
       "LEFT JOIN customers c ON c.customer = i.item",
       "JOIN customers c ON c.customer = s.item AND c.customer = i.item AND c.customer >= s.day"},
      {"LEFT JOIN refunds r ON r.ticket = s.ticket AND r.item = i.item", "JOIN refunds r ON r.ticket = s.ticket",
       "LEFT JOIN refunds r ON r.ticket = c.customer AND r.item < s.item"},
      {"JOIN days d ON d.day = s.day AND d.week < 9", "JOIN days d ON d.day = s.day AND d.day = s.item",
       "JOIN days d ON d.day <=> coalesce(r.item, 0)", "JOIN days d ON d.day BETWEEN s.day AND s.day + 1"},
      {"", "LEFT SEMI JOIN refunds x ON x.ticket = c.customer", "LEFT ANTI JOIN items x ON x.item = d.week + r.item"},
      {"WHERE s.id < 60000", "WHERE r.paid IS NULL AND s.id % 4 = 0",
       "WHERE s.day = 3 AND coalesce(c.city, i.class) > 'ci'",
       "WHERE s.day < 50 AND (i.item NOT IN (SELECT week FROM days) OR d.weekday = 1)",
       "WHERE s.item < 99 AND EXISTS (SELECT 1 FROM days e WHERE e.day = s.ticket AND e.weekday <> d.weekday)"},
  };
  std::mt19937 random(1);
  for (int i = 0; i < 40; ++i) {
    std::string sql = "SELECT count(*), sum(hash(s.id, i.brand, c.name, r.paid, d.dt)) FROM sales s";
    for (const std::vector<std::string>& choices : clauses) sql += " " + choices[random() % choices.size()];
    expectSameWithout("order_joins,choose_build_side,runtime_filters", sql);
  }
}

}  // namespace
}  // namespace osmia::testing
