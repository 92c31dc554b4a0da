// Random cells and expressions. Both come from patterns with `;` between the choices, in which $ and a type's letter
// stand for an expression of that type, $$ for one of the pattern's own type, and # for a small number.

#include <fmt/format.h>

#include <algorithm>

#include "tests/sql/random_queries.h"

namespace osmia::testing {
namespace {

struct TypePatterns {
  char letter;
  std::string_view name;
  std::string_view fromNumber;  ///< Makes a value of the number {0}.
  std::string_view expressions;
};

constexpr TypePatterns kTypes[] = {
    {'b', "BOOLEAN", "{0} % 3 = 0",
     "$b AND $b;$b OR $b;NOT $b;($b AND $b) OR ($b AND $b);$s LIKE '%#%';$s LIKE 'k#%';$s RLIKE '[1-3]$';$i < $l;"
     "$m > $i;$d <= $f;$y = $h;$t < $z;$n < $z;$c LIKE 'clé #%';$i IN (#, #, NULL);$l = # OR $l = # OR $l = #"},
    {'y', "TINYINT", "{0} % 100", "$y + $y;CAST($i AS TINYINT)"},
    {'h', "SMALLINT", "{0} % 30000", "$h - $y;CAST($l AS SMALLINT)"},
    {'i', "INT", "{0}",
     "$i + $i;$i - $h;$i * #;$i % #;length($s);dayofmonth($t);datediff($t, $t);CAST($b AS INT);"
     "$i % $y;hour($n);length(lower($c));try_variant_get(try_parse_json($j), '$.d[1]', 'int')"},
    {'l', "BIGINT", "{0}", "$l + $i;$l - $l;$l DIV #;pmod($l, ##);$l & $l;floor($d);CAST($i AS BIGINT)"},
    {'f', "FLOAT", "{0} / 4", "CAST($h AS FLOAT)"},
    {'d', "DOUBLE", "{0} / 4", "$d + $f;$d - $d;abs($d);CAST($i AS DOUBLE)"},
    {'m', "DECIMAL(12,2)", "{0} / 4", "CAST($m + $m AS DECIMAL(12,2));CAST($w * # AS DECIMAL(12,2));-$m"},
    {'w', "DECIMAL(30,4)", "{0} / 4", "CAST($m * $m AS DECIMAL(30,4));CAST($w / # AS DECIMAL(30,4))"},
    {'s', "STRING", "concat(if({0} % 4 = 1, 'a longer clé ', 'k'), {0})",
     "concat($s, '#');upper($s);substr($s, #);CAST($i AS STRING);get_json_object($j, '$.a');"
     "get_json_object($j, '$.b.c');get_json_object($j, '$.d[1]')"},
    {'j', "STRING",
     R"(concat('{{"a":', {0}, ',"b":{{"c":"k', {0} % 5, '"}},"d":[1,', {0}, if({0} % 9 = 4, '', ']}}')))",
     "nullif($j, $j)"},
    {'x', "BINARY", "CAST({0} AS STRING)", "CAST($s AS BINARY)"},
    {'t', "DATE", "date_add(DATE '2020-02-20', CAST({0} % 5000 AS INT))", "date_add($t, #);to_date($z);last_day($t)"},
    {'z', "TIMESTAMP", "1582156800 + {0} * 3600L",
     "CAST($t AS TIMESTAMP);$z + INTERVAL # HOURS;CAST($n AS TIMESTAMP);$z + make_interval(0, #, 0, #, #)"},
    {'n', "TIMESTAMP_NTZ", "timestamp(1582156800 + {0} * 3600L)", "CAST($t AS TIMESTAMP_NTZ);$n - INTERVAL # DAYS"},
    // Equal values differ in case, and any of them may stand for its group. So only lower() leads to other types.
    {'c', "STRING COLLATE UTF8_LCASE", "concat(if({0} % 2 = 0, 'Clé ', 'CLÉ '), {0} DIV 2)",
     "upper($c);concat($c, $c)"},
};

constexpr std::string_view kForAnyType = "coalesce($$, $$);if($b, $$, $$);CASE WHEN $b THEN $$ END;nullif($$, $$)";
constexpr std::string_view kComparisons =
    "$$ = $$;$$ <> $$;$$ < $$;$$ >= $$;$$ <=> $$;$$ IS NULL;$$ IS NOT NULL;$$ BETWEEN $$ AND $$;$$ NOT IN ($$, $$)";

const TypePatterns& patternsOf(char type) { return *std::ranges::find(kTypes, type, &TypePatterns::letter); }

std::string valueOf(const TypePatterns& type, const std::string& number) {
  return fmt::format("CAST({} AS {})", fmt::format(fmt::runtime(type.fromNumber), number), type.name);
}

}  // namespace

std::string RandomQueries::createTable(size_t rowCount, bool isPartitioned) {
  Relation table{newName("table"), {{"id", 'l'}}, static_cast<double>(rowCount)};
  std::string cells = "id";
  for (const TypePatterns& type : kTypes) {
    // Scattered or rising values, few or many, so that each encoding and each kind of hash table has its turn.
    const std::string count = oneOf("3;10;10;200;5000;1000000");
    const std::string number = oneIn(4) ? fmt::format("(id * {} DIV {})", count, rowCount + 1)
                                        : fmt::format("(pmod(hash(id, {}), {}) - 1)", below(1000), count);
    table.columns.push_back({std::string(1, type.letter), type.letter});
    cells += fmt::format(", if({}, NULL, {}) AS {}", fill("false;id % 7 = #;id % 50 = #;id % 9 > #", 'b', {}, 0),
                         valueOf(type, number), type.letter);
  }
  table.columns.push_back({"part", 'i'});
  tables_.push_back(table);
  return fmt::format("CREATE TABLE {} {} AS SELECT {}, CAST(nullif(id % 4, 3) AS INT) AS part FROM range({})",
                     table.sql, isPartitioned ? "PARTITIONED BY (part)" : "", cells, rowCount);
}

std::string RandomQueries::oneOf(std::string_view choices) {
  for (size_t skipped = below(std::ranges::count(choices, ';') + 1); skipped > 0; --skipped)
    choices.remove_prefix(choices.find(';') + 1);
  return std::string(choices.substr(0, choices.find(';')));
}

char RandomQueries::anyType() { return kTypes[below(std::size(kTypes))].letter; }

RandomQueries::Term RandomQueries::anyTerm(const Terms& columns) {
  if (!oneIn(3)) return columnOf(columns);
  const char type = oneIn(2) ? columnOf(columns).type : anyType();
  return {expression(type, columns, 2), type};
}

std::string RandomQueries::expression(char type, const Terms& columns, int depth) {
  if (depth > 0 && type == 'b' && !oneIn(3)) {
    const Term column = columnOf(columns);
    if (oneIn(2)) return fill(kComparisons, column.type, columns, depth - 1);
    const std::string test = oneOf("= $$;< $$;> $$;>= $$;<> $$;IN ($$, $$, $$)");
    return fmt::format("({} {})", column.sql, fill(test, column.type, {}, 0));
  }
  if (depth > 0 && !oneIn(4))
    return "(" + fill(oneIn(4) ? kForAnyType : patternsOf(type).expressions, type, columns, depth - 1) + ")";
  Terms fitting;
  std::ranges::copy_if(columns, std::back_inserter(fitting), [&](const Term& term) { return term.type == type; });
  if (!fitting.empty() && !oneIn(5)) return columnOf(fitting).sql;
  return valueOf(patternsOf(type), oneIn(20) ? "CAST(NULL AS INT)" : std::to_string(below(oneIn(4) ? 300 : 8)));
}

std::string RandomQueries::fill(std::string_view patterns, char type, const Terms& columns, int depth) {
  const std::string pattern = oneOf(patterns);
  std::string sql;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char next = pattern[at + 1];
    if (pattern[at] == '$' && (next == '$' || (next >= 'a' && next <= 'z'))) {
      const std::string operand = expression(next == '$' ? type : next, columns, depth);
      sql += operand.find(' ') == std::string::npos ? operand : "(" + operand + ")";
      ++at;
    } else {
      sql += pattern[at] == '#' ? static_cast<char>('1' + below(6)) : pattern[at];
    }
  }
  return sql;
}

RandomQueries::Term RandomQueries::aggregate(const Terms& columns, bool isInWindow) {
  const char type = columnOf(columns).type;
  const Terms anywhere = {{"count(*);count($$);sum($i);sum($l);count_if($b);bit_xor($l)", 'l'},
                          {"min($$);max($$)", type},
                          {"sum($d);sum($f)", 'd'},
                          {"bool_and($b);bool_or($b)", 'b'}};
  const Terms inGroups = {{"count(DISTINCT $$);sum(DISTINCT $i);count(DISTINCT $$, $s);count(*) FILTER (WHERE $b);"
                           "count(DISTINCT $$) FILTER (WHERE $b);floor(avg($h));floor(percentile($h, 0.5))",
                           'l'},
                          {"CAST(sum($m) AS DECIMAL(30,4));CAST(avg($w) AS DECIMAL(30,4))", 'w'},
                          {"size(collect_set($s));size(collect_list($$))", 'i'}};
  const Term patterns = columnOf(isInWindow || oneIn(2) ? anywhere : inGroups);
  return {fill(patterns.sql, type, columns, oneIn(3) ? 1 : 0), patterns.type};
}

}  // namespace osmia::testing
