// Each operator through SQL, on one thread, over a stored table of a million rows.

#include <benchmark/benchmark.h>

#include "osmia/osmia.h"

namespace osmia {
namespace {

constexpr int64_t kRows = 1'000'000;

Connection connectToTables() {
  Connection connection = Database({.threads = 1}).connect();
  connection.set("hivevar:rows", std::to_string(kRows));
  connection.execute(R"(
    CREATE TABLE facts AS SELECT id, pmod(hash(id), 1000) AS few, pmod(hash(id, 1), 300000) * 7919L AS many,
      pmod(hash(id, 2), 100000) / 100 AS amount, concat('name-', pmod(hash(id, 3), 500000)) AS name FROM range(${rows});
    CREATE TABLE small AS SELECT cast(id AS INT) AS few, id % 7 AS label FROM range(1000);
    CREATE TABLE large AS SELECT id * 7919 AS many, id % 7 AS label FROM range(200000))");
  return connection;
}

void query(benchmark::State& state, const char* sql) {
  static Connection connection = connectToTables();
  while (state.KeepRunning()) {
    Result result = connection.execute(sql);
    while (result.next()) continue;
  }
  state.SetItemsProcessed(state.iterations() * kRows);
}

/// By the clock, since statements run on the engine's own threads.
#define OSMIA_OPERATOR(name, sql) BENCHMARK_CAPTURE(query, name, sql)->UseRealTime()->Unit(benchmark::kMillisecond)

OSMIA_OPERATOR(scan, "SELECT sum(many), sum(amount) FROM facts");
OSMIA_OPERATOR(filter, "SELECT count(*) FROM facts WHERE few BETWEEN 100 AND 600 AND amount < 500");
OSMIA_OPERATOR(project, "SELECT sum(amount * 1.2 + few), max(upper(name)) FROM facts");
OSMIA_OPERATOR(group_few, "SELECT few, sum(amount) FROM facts GROUP BY few");
OSMIA_OPERATOR(group_many, "SELECT many, sum(amount) FROM facts GROUP BY many");
OSMIA_OPERATOR(group_strings, "SELECT name, count(*) FROM facts GROUP BY name");
OSMIA_OPERATOR(count_distinct, "SELECT few, count(DISTINCT many) FROM facts GROUP BY few");
OSMIA_OPERATOR(join_dense, "SELECT sum(amount * label) FROM facts JOIN small USING (few)");
OSMIA_OPERATOR(join_sparse, "SELECT sum(amount * label) FROM facts JOIN large USING (many)");
OSMIA_OPERATOR(anti_join, "SELECT count(*) FROM facts LEFT ANTI JOIN large USING (many)");
OSMIA_OPERATOR(sort_numbers, "SELECT id FROM facts ORDER BY many");
OSMIA_OPERATOR(sort_strings, "SELECT id FROM facts ORDER BY name");
OSMIA_OPERATOR(top_n, "SELECT id FROM facts ORDER BY amount DESC LIMIT 100");
OSMIA_OPERATOR(top_per_group,
               "SELECT id FROM (SELECT id, rank() OVER (PARTITION BY few ORDER BY many) k FROM facts) WHERE k <= 3");
OSMIA_OPERATOR(window, "SELECT sum(amount) OVER (PARTITION BY few ORDER BY id) FROM facts");
OSMIA_OPERATOR(explode, "SELECT sum(part) FROM facts LATERAL VIEW explode(array(id, many)) parts AS part");
OSMIA_OPERATOR(write, "CREATE OR REPLACE TABLE copied AS SELECT * FROM facts");

}  // namespace
}  // namespace osmia
