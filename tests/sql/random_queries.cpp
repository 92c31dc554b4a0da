// Random relations and queries. Each knows the most rows that it can have, so that no plan, however plain, takes long.

#include "tests/sql/random_queries.h"

#include <fmt/format.h>

#include <algorithm>

namespace osmia::testing {
namespace {

constexpr double kMostPairs = 200'000;
constexpr double kAnySize = 1e9;

std::string listOf(const auto& terms) {
  std::string sql;
  for (const auto& term : terms) sql += (sql.empty() ? "" : ", ") + term.sql;
  return sql;
}

template <typename Terms>
Terms both(Terms first, const Terms& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

std::string RandomQueries::nextQuery() {
  constexpr double kMostRowsShown = 3000;
  const Relation rows = query(static_cast<int>(below(3)) + 1);
  if (rows.mostRows <= kMostRowsShown) return rows.sql;
  return fmt::format("SELECT count(*), sum(hash({})) FROM ({})", listOf(rows.columns), rows.sql);
}

RandomQueries::Relation RandomQueries::aliased(const Relation& relation, bool isQuery) {
  const std::string alias = newName("r");
  Relation result{(isQuery ? "(" + relation.sql + ") " : relation.sql + " ") + alias, relation.columns,
                  relation.mostRows};
  for (Term& column : result.columns) column.sql = alias + "." + column.sql;
  return result;
}

RandomQueries::Relation RandomQueries::table(double mostRows) {
  std::vector<Relation> fitting;
  std::ranges::copy_if(tables_, std::back_inserter(fitting),
                       [&](const Relation& each) { return each.mostRows <= mostRows; });
  return aliased(fitting.at(below(fitting.size())), false);
}

RandomQueries::Relation RandomQueries::source(int depth) {
  if (depth <= 0 || oneIn(5)) return table(kAnySize);
  if (oneIn(8)) return lateralView(depth);
  return oneIn(2) ? join(depth) : aliased(query(depth - 1), true);
}

RandomQueries::Relation RandomQueries::join(int depth) {
  const Relation left = source(depth - 1);
  Relation right = source(depth - 1);
  const bool isSmall = left.mostRows * right.mostRows <= kMostPairs;
  if (!isSmall) right = table(kAnySize);
  const Terms columns = both(left.columns, right.columns);
  const Term key = isSmall ? columnOf(right.columns) : right.columns[0];
  // Only the unique key can keep a join of large inputs small.
  const char type = isSmall ? key.type : oneOf("l;i;h;y")[0];
  std::string on = fill(oneOf("$$ = ;$$ = ;$$ <=> ") + key.sql, type, left.columns, oneIn(4) ? 1 : 0);
  if (isSmall && oneIn(4)) on = expression('b', columns, 2);
  if (oneIn(3)) on += " AND (" + expression('b', columns, 2) + ")";
  const std::string kind = oneOf("INNER;INNER;CROSS;LEFT;LEFT;RIGHT;FULL;LEFT SEMI;LEFT ANTI");
  const bool isNested = right.sql.find(" JOIN ") != std::string::npos || right.sql.find(" VIEW ") != std::string::npos;
  const std::string sql =
      fmt::format("{} {} JOIN {} ON {}", left.sql, kind, isNested ? "(" + right.sql + ")" : right.sql, on);
  if (kind.starts_with("LEFT ")) return {sql, left.columns, left.mostRows};
  return {sql, columns, left.mostRows + right.mostRows + (isSmall ? left.mostRows * right.mostRows : 0)};
}

RandomQueries::Relation RandomQueries::lateralView(int depth) {
  const Relation input = source(depth - 1);
  const Terms made{{newName("g"), 'i'}, {newName("g"), 's'}};
  const std::string generator = fill(
      "posexplode(array($s, $s));OUTER posexplode(if($b, array($s), NULL));"
      "explode(map(#, $s));stack(2, $i, $s, $i, $s)",
      's', input.columns, 1);
  if (oneIn(3)) {
    const Terms fields{{made[0].sql, 's'}, made[1]};
    return {fmt::format("{} LATERAL VIEW json_tuple({}, 'a', 'd') {} AS {}", input.sql,
                        expression('j', input.columns, 0), newName("v"), listOf(fields)),
            both(input.columns, fields), input.mostRows};
  }
  return {fmt::format("{} LATERAL VIEW {} {} AS {}", input.sql, generator, newName("v"), listOf(made)),
          both(input.columns, made), input.mostRows * 2};
}

RandomQueries::Term RandomQueries::subquery(const Relation& outer, bool isCondition, int depth) {
  const Relation inner = table(oneIn(2) ? kAnySize : kMostPairs / (outer.mostRows + 1));
  const bool isSmall = outer.mostRows * inner.mostRows <= kMostPairs;
  const auto isKey = [](const Term& column) { return column.type == 'l'; };
  const auto key = std::ranges::find_if(outer.columns, isKey);
  Terms visible = inner.columns;
  std::string condition = expression('b', inner.columns, 1);
  if (isSmall && !oneIn(4)) {
    visible = both(visible, outer.columns);
    const Term column = columnOf(outer.columns);
    condition =
        fill(column.sql + oneOf(" = $$; = $$; < $$; <=> $$; = $$ OR $b; = $$ AND $b"), column.type, inner.columns, 0);
    if (depth > 0 && oneIn(4))
      condition = fmt::format("({}) AND {}", condition,
                              subquery({"", visible, outer.mostRows * inner.mostRows}, true, depth - 1).sql);
  } else if (key != outer.columns.end() && !oneIn(3)) {
    condition = fmt::format("{} = {} AND ({})", key->sql, inner.columns[0].sql, condition);
  }
  const std::string rest = fmt::format("FROM {} WHERE {}", inner.sql, condition);
  Term value = anyTerm(visible);
  if (oneIn(2)) {
    const std::string negation = oneOf(";NOT ");
    if (oneIn(2)) return {fmt::format("{}EXISTS (SELECT 1 {})", negation, rest), 'b'};
    return {
        fmt::format("({}) {}IN (SELECT {} {})", expression(value.type, outer.columns, 0), negation, value.sql, rest),
        'b'};
  }
  const bool isFirst = oneIn(4);
  if (!isFirst) value = aggregate(inner.columns, false);
  value.sql = fmt::format("(SELECT {} {}{})", value.sql, rest, isFirst ? " ORDER BY 1 DESC LIMIT 1" : "");
  if (!isCondition) return value;
  return {value.sql + fill(" < $$; >= $$; = $$; IS NULL", value.type, outer.columns, 0), 'b'};
}

std::string RandomQueries::where(const Relation& input, int depth) {
  if (oneIn(3)) return "FROM " + input.sql;
  std::string condition = "(" + expression('b', input.columns, 2) + ")";
  if (oneIn(3)) {
    condition += oneOf(" AND ; AND ; OR ");
    condition += subquery(input, true, depth).sql;
  }
  return fmt::format("FROM {} WHERE {}", input.sql, condition);
}

RandomQueries::Terms RandomQueries::someTerms(const Terms& columns) {
  Terms terms(below(3) + 1);
  for (Term& term : terms) term = anyTerm(columns);
  return terms;
}

RandomQueries::Relation RandomQueries::select(const Terms& items, const std::string& rest, double mostRows) {
  Relation result{"SELECT ", {}, mostRows};
  for (const Term& item : items) {
    result.columns.push_back({fmt::format("c{}", result.columns.size()), item.type});
    result.sql += fmt::format("{} AS {}{}", item.sql, result.columns.back().sql, &item == &items.back() ? " " : ", ");
  }
  result.sql += rest;
  return result;
}

std::string RandomQueries::orderByAll(const Terms& columns) {
  Terms keys = both({columnOf(columns)}, columns);
  for (Term& key : keys) key.sql += oneOf(";; DESC; NULLS LAST; DESC NULLS FIRST");
  return "ORDER BY " + listOf(keys);
}

RandomQueries::Relation RandomQueries::query(int depth) {
  constexpr Relation (RandomQueries::* kForms[])(int) = {
      &RandomQueries::projection, &RandomQueries::projection,   &RandomQueries::grouping,
      &RandomQueries::grouping,   &RandomQueries::windowed,     &RandomQueries::topPerGroup,
      &RandomQueries::limited,    &RandomQueries::setOperation, &RandomQueries::withCommonTable};
  return (this->*kForms[below(std::size(kForms))])(depth);
}

RandomQueries::Relation RandomQueries::projection(int depth) {
  const Relation input = source(depth);
  Terms items = both({columnOf(input.columns)}, someTerms(input.columns));
  if (oneIn(4)) items.push_back(subquery(input, false, depth));
  if (oneIn(6)) items[0].sql = "DISTINCT " + items[0].sql;
  return select(items, where(input, depth), input.mostRows);
}

RandomQueries::Relation RandomQueries::grouping(int depth) {
  const Relation input = source(depth);
  Terms items(below(3));
  for (Term& key : items) key = columnOf(input.columns);
  std::string rest = where(input, depth);
  const bool hasSets = !items.empty() && oneIn(4);
  if (!items.empty()) {
    const std::string form = hasSets ? oneOf("ROLLUP({0});CUBE({0});GROUPING SETS (({0}), ({1}), ())") : "{0}";
    rest += " GROUP BY " + fmt::format(fmt::runtime(form), listOf(items), items.back().sql);
  }
  const double mostRows = items.empty() ? 1 : input.mostRows * (hasSets ? 3 : 1) + 1;
  if (hasSets) items.push_back({"grouping_id()", 'l'});
  for (size_t count = below(3) + 1; count > 0; --count) items.push_back(aggregate(input.columns, false));
  if (oneIn(4)) rest += " HAVING " + expression('b', items, 1);
  return select(items, rest, mostRows);
}

RandomQueries::Relation RandomQueries::windowed(int depth) {
  const Relation input = aliased(projection(depth), true);
  std::string window = oneIn(4) ? "" : "PARTITION BY " + columnOf(input.columns).sql + " ";
  Term call = aggregate(input.columns, true);
  if (oneIn(3)) {
    window += fill("ORDER BY $i;ORDER BY $s DESC;ORDER BY $l RANGE BETWEEN # PRECEDING AND # FOLLOWING;", 'i',
                   input.columns, 0);
  } else if (oneIn(2)) {
    window += orderByAll(input.columns) + " ROWS BETWEEN ";
    window += fill(
        "# PRECEDING AND CURRENT ROW;UNBOUNDED PRECEDING AND # FOLLOWING;1 FOLLOWING AND ## FOLLOWING;"
        "CURRENT ROW AND UNBOUNDED FOLLOWING",
        'i', {}, 0);
  } else {
    window += orderByAll(input.columns);
    call = columnOf({{"rank();dense_rank();row_number();ntile(#)", 'i'},
                     {"lag($$);lead($$, #);first_value($$);last_value($$) IGNORE NULLS;nth_value($$, #)",
                      columnOf(input.columns).type}});
    call.sql = fill(call.sql, call.type, input.columns, 0);
  }
  call.sql += " OVER (" + window + ")";
  return select(both(input.columns, {call}), "FROM " + input.sql, input.mostRows);
}

RandomQueries::Relation RandomQueries::topPerGroup(int depth) {
  const Relation input = aliased(projection(depth), true);
  const std::string function = oneOf("row_number;rank;dense_rank");
  const std::string partition = oneIn(5) ? "" : "PARTITION BY " + columnOf(input.columns).sql;
  const std::string order = orderByAll(function == "row_number" ? input.columns : Terms{columnOf(input.columns)});
  const Term rank{fmt::format("{}() OVER ({} {})", function, partition, order), 'i'};
  const Relation ranked = aliased(select(both(input.columns, {rank}), "FROM " + input.sql, input.mostRows), true);
  const std::string bound = fill("= 1;<= #;< #;= #;BETWEEN 2 AND ##", 'i', {}, 0);
  return select(ranked.columns, fmt::format("FROM {} WHERE {} {}", ranked.sql, ranked.columns.back().sql, bound),
                input.mostRows);
}

RandomQueries::Relation RandomQueries::limited(int depth) {
  const Relation rows = oneIn(2) ? projection(depth) : grouping(depth);
  const std::string order = orderByAll(rows.columns);
  const std::string count = oneOf("0;1;5;5;100;100;2500");
  return {fmt::format("{} {} LIMIT {}{}", rows.sql, order, count, oneOf(";; OFFSET 3")), rows.columns,
          std::min(rows.mostRows, std::stod(count))};
}

RandomQueries::Relation RandomQueries::setOperation(int depth) {
  const Relation first = projection(depth - 1);
  const Relation input = source(depth - 1);
  Terms items = first.columns;
  for (Term& item : items) item.sql = expression(item.type, input.columns, 0);
  const Relation second = select(items, where(input, depth), input.mostRows);
  const std::string operation = oneOf("UNION ALL;UNION ALL;UNION;INTERSECT;INTERSECT ALL;EXCEPT;EXCEPT ALL");
  return {fmt::format("{} {} {}", first.sql, operation, second.sql), first.columns, first.mostRows + second.mostRows};
}

RandomQueries::Relation RandomQueries::withCommonTable(int depth) {
  const Relation common = oneIn(2) ? projection(depth - 1) : grouping(depth - 1);
  const std::string name = newName("common");
  const Relation first = aliased({name, common.columns, common.mostRows}, false);
  const Relation second = aliased({name, common.columns, common.mostRows}, false);
  const size_t key = below(common.columns.size());
  const std::string sql = fmt::format("{} {} JOIN {} ON {} = {}", first.sql, oneOf("SEMI;ANTI"), second.sql,
                                      first.columns[key].sql, second.columns[key].sql);
  const std::string filter = expression('b', second.columns, 1);
  const bool isSmall = common.mostRows * common.mostRows <= kMostPairs;
  const Terms items = someTerms(first.columns);
  Relation body =
      select(items, where({isSmall ? sql + " AND (" + filter + ")" : sql, first.columns, first.mostRows}, depth),
             first.mostRows);
  body.sql = fmt::format("WITH {} AS ({}) {}", name, common.sql, body.sql);
  return body;
}

}  // namespace osmia::testing
