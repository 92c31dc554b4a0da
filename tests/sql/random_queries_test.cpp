// Each fast path must give the rows of the plain one. OSMIA_RANDOM_SEED picks other tables and queries.

#include "tests/sql/random_queries.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

struct Mode {
  std::string disabledRules;
  std::string threads;
  std::string simd;
};

Lines rowsIn(const Mode& mode, Connection& connection, const std::string& sql) {
  query(connection, "SET osmia.optimizer.disable=" + mode.disabledRules);
  query(connection, "SET osmia.threads=" + mode.threads);
  query(connection, "SET osmia.simd=" + mode.simd);
  try {
    return sorted(query(connection, sql));
  } catch (const Error& error) {
    ADD_FAILURE() << error.what() << "\n" << sql;
    return {};
  }
}

void expectEqualRows(const std::vector<size_t>& tableSizes, size_t queryCount) {
  const char* chosenSeed = std::getenv("OSMIA_RANDOM_SEED");
  RandomQueries random(chosenSeed != nullptr ? std::stoul(chosenSeed) : 1);
  Database database;
  Connection connection = database.connect();
  std::string tables;
  for (size_t i = 0; i < tableSizes.size(); ++i) {
    const std::string statement = random.createTable(tableSizes[i], i % 2 == 1);
    query(connection, statement);
    tables += statement + ";\n";
  }

  size_t answersWithRows = 0;
  for (size_t i = 0; i < queryCount; ++i) {
    const std::string sql = random.nextQuery();
    const Lines plain = rowsIn({"all", "1", "scalar"}, connection, sql);
    answersWithRows += !plain.empty() && plain[0] != "0\tNULL" ? 1 : 0;
    for (const Mode& mode : {Mode{"", "1", "auto"}, Mode{"", "4", i % 2 == 0 ? "auto" : "scalar"}})
      EXPECT_EQ(rowsIn(mode, connection, sql), plain) << mode.threads << " thread(s), SIMD " << mode.simd << ":\n"
                                                      << sql;
  }
  EXPECT_GT(answersWithRows, queryCount / 4);
  EXPECT_FALSE(::testing::Test::HasFailure()) << "The tables:\n" << tables;
}

TEST(RandomQueries, SmallTables) { expectEqualRows({0, 1, 7, 20, 40, 150, 400}, 150); }

TEST(RandomQueries, TablesOfSeveralBatches) { expectEqualRows({0, 12, 60, 2049, 5000, 12'000}, 40); }

TEST(RandomQueries, TablesOfSeveralRowGroups) { expectEqualRows({0, 200, 3000, 70'000, 300'000}, 12); }

}  // namespace
}  // namespace osmia::testing
