#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace osmia::testing {

/// Makes tables and queries from a seed. Every query has one right set of rows, whatever its plan: fractions are
/// quarters, so that their sums are exact, and whatever depends on an order is ordered by all columns.
class RandomQueries {
 public:
  explicit RandomQueries(uint32_t seed) : random_(seed) {}

  /// A statement that creates a table, which later queries may read.
  std::string createTable(size_t rowCount, bool isPartitioned);
  std::string nextQuery();

 private:
  /// An expression, and the letter of its type in random_queries_values.cpp.
  struct Term {
    std::string sql;
    char type;
  };
  using Terms = std::vector<Term>;

  /// Either a query, or what stands after FROM.
  struct Relation {
    std::string sql;
    Terms columns;
    double mostRows;
  };

  // random_queries_values.cpp
  size_t below(size_t count) { return random_() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }
  std::string oneOf(std::string_view choices);
  char anyType();
  Term columnOf(const Terms& columns) { return columns[below(columns.size())]; }
  Term anyTerm(const Terms& columns);
  std::string expression(char type, const Terms& columns, int depth);
  std::string fill(std::string_view patterns, char type, const Terms& columns, int depth);
  Term aggregate(const Terms& columns, bool isInWindow);

  // random_queries.cpp
  std::string newName(std::string_view prefix) { return std::string(prefix) + std::to_string(nextName_++); }
  Relation aliased(const Relation& relation, bool isQuery);
  Relation table(double mostRows);
  Relation source(int depth);
  Relation join(int depth);
  Relation lateralView(int depth);
  Term subquery(const Relation& outer, bool isCondition, int depth);
  std::string where(const Relation& input, int depth);
  Terms someTerms(const Terms& columns);
  static Relation select(const Terms& items, const std::string& rest, double mostRows);
  std::string orderByAll(const Terms& columns);

  Relation query(int depth);
  Relation projection(int depth);
  Relation grouping(int depth);
  Relation windowed(int depth);
  Relation topPerGroup(int depth);
  Relation limited(int depth);
  Relation setOperation(int depth);
  Relation withCommonTable(int depth);

  std::mt19937 random_;
  /// The column `id` comes first, and is unique.
  std::vector<Relation> tables_;
  size_t nextName_ = 0;
};

}  // namespace osmia::testing
