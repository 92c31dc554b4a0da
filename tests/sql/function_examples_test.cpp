#include <gtest/gtest.h>

#include "core/base/ascii.h"
#include "functions/registry/function_registry.h"
#include "tests/support/sql_test.h"

namespace osmia::testing {
namespace {

TEST(Functions, AreDescribedAndTheirExamplesHold) {
  Connection connection = Database().connect();
  connection.set("osmia.regions.path", "examples/data/invented_regions.geojson");
  const engine::FunctionRegistry& registry = engine::FunctionRegistry::builtIn();
  for (const std::string& name : registry.names()) {
    const engine::FunctionDescription& description = registry.find(name)->description;
    if (description.name != name || name == "between_constants") continue;  // The optimizer's own.
    EXPECT_FALSE(description.summary.empty() || description.examples.empty()) << name;
    for (const engine::FunctionExample& example : description.examples) {
      SCOPED_TRACE(example.sql);
      Lines rows;
      EXPECT_NO_THROW(rows = query(connection, "SELECT " + example.sql));
      EXPECT_EQ(engine::joinText(rows, "\n"), example.result);
    }
  }
}

}  // namespace
}  // namespace osmia::testing
