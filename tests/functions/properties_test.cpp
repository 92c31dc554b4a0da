#include <gtest/gtest.h>

#include "functions/expression/test_order.h"
#include "functions/registry/function_registry.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

TEST(FunctionProperties, SayWhichAggregatesShowTheOrderOfRows) {
  const FunctionRegistry& registry = FunctionRegistry::builtIn();
  std::vector<std::string> sensitive;
  for (const std::string& name : registry.names()) {
    const FunctionPtr function = registry.find(name);
    if (function->kind == FunctionKind::Aggregate && function->description.name == name &&
        function->description.isOrderSensitive)
      sensitive.push_back(name);
  }
  EXPECT_EQ(sensitive, (std::vector<std::string>{"any_value", "collect_list", "collect_set", "first",
                                                 "histogram_numeric", "last", "listagg", "max_by", "min_by"}));

  TestContext context;
  const Exprs number{Expr::column(1, TypeKind::Int)};
  EXPECT_TRUE(bindAggregateCall("first_value", number, context.statement).isOrderSensitive);
  EXPECT_FALSE(bindAggregateCall("sum", number, context.statement).isOrderSensitive);
}

TEST(FunctionProperties, BelongToTheIdAndNotToTheName) {
  TestContext context;
  const Exprs sides{Expr::column(1, TypeKind::Int), Expr::column(2, TypeKind::Int)};
  const ExprPtr builtIn = bindCall("==", sides, context.statement);
  EXPECT_TRUE(builtIn->isCall(FunctionId::Equal));
  EXPECT_FALSE(builtIn->mayFail());
  EXPECT_TRUE(isPlainTest(*builtIn));

  const ExprPtr namesake = Expr::call({.name = "=", .id = FunctionId::User}, TypeKind::Boolean, sides);
  EXPECT_FALSE(*namesake == *builtIn);
  EXPECT_FALSE(isPlainTest(*namesake));
  EXPECT_TRUE(Expr::conjunction({builtIn, namesake})->mayFail());
}

}  // namespace
}  // namespace osmia::engine
