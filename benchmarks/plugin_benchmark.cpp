#include <benchmark/benchmark.h>

#include "api/public_access.h"
#include "api/session/session.h"
#include "functions/registry/plain_scalar.h"
#include "osmia/plugin.h"

// The same function built in, and behind the C table that plugins use, in a whole query on one thread.

namespace osmia {
namespace {

constexpr int64_t kRowCount = 1'000'000;

int64_t scramble(int64_t number) { return number * 31 + (number >> 3); }
std::string_view middle(std::string_view text) { return text.substr(text.size() / 4, text.size() / 2); }

Connection connectWithBothForms() {
  const Database database({.threads = 1});
  engine::PublicAccess::unwrap(database)->changeFunctions([](engine::FunctionRegistry& registry) {
    registry.addScalar<scramble>({.name = "built_in_scramble"});
    registry.addScalar<middle>({.name = "built_in_middle"});
  });
  database.addFunction(scalar<scramble>({.name = "plugin_scramble"}));
  database.addFunction(scalar<middle>({.name = "plugin_middle"}));
  Connection connection = database.connect();
  connection.execute(
      fmt::format("CREATE TABLE t AS SELECT id, concat('customer-', id) AS name FROM range({})", kRowCount));
  return connection;
}

void scalarFunction(benchmark::State& state, const char* expression) {
  static Connection connection = connectWithBothForms();
  const std::string sql = fmt::format("SELECT {} FROM t", expression);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(connection.execute(sql).next());
  state.SetItemsProcessed(state.iterations() * kRowCount);
}

// A query runs on the engine's own threads, so the whole process is timed.
constexpr auto timeProcess = [](auto* run) { run->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond); };

BENCHMARK_CAPTURE(scalarFunction, numberBuiltIn, "max(built_in_scramble(id))")->Apply(timeProcess);
BENCHMARK_CAPTURE(scalarFunction, numberPlugin, "max(plugin_scramble(id))")->Apply(timeProcess);
BENCHMARK_CAPTURE(scalarFunction, stringBuiltIn, "count(built_in_middle(name))")->Apply(timeProcess);
BENCHMARK_CAPTURE(scalarFunction, stringPlugin, "count(plugin_middle(name))")->Apply(timeProcess);

}  // namespace
}  // namespace osmia
