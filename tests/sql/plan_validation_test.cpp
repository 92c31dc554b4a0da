#include <gtest/gtest.h>

#include "planner/plan/operators.h"
#include "planner/plan/validate.h"
#include "storage/catalog/invariants.h"

namespace osmia::engine {
namespace {

const Column kNumber{1, TypeKind::BigInt, "n"};

Plan numbers() { return Range{.column = kNumber, .start = 0, .step = 1, .count = 3}; }

std::string faultOf(const Plan& plan, const ColumnSet& wanted = {}) {
  try {
    validatePlan(plan, wanted, "a_rule");
  } catch (const SqlError& error) {
    EXPECT_EQ(error.errorClass(), ErrorClass::Internal);
    return error.what();
  }
  return "";
}

TEST(PlanValidation, NamesTheRuleTheOperatorAndTheFault) {
  const std::string start = "internal error: after `a_rule`, the plan's ";
  EXPECT_EQ(faultOf(Sort{numbers(), {{kNumber.ref()}}}, {1}), "");
  EXPECT_EQ(faultOf(numbers(), {2}), start + "Range does not give the result's column #2");
  EXPECT_EQ(faultOf(Sort{numbers(), {{Expr::column(2, TypeKind::BigInt)}}}),
            start + "Sort reads column #2, which no input gives");
  EXPECT_EQ(faultOf(Sort{numbers(), {{Expr::column(1, TypeKind::Int)}}}),
            start + "Sort has a reference to column #1 of type int, not bigint");
  EXPECT_EQ(faultOf(Limit{Filter{numbers(), kNumber.ref()}, 0, 1}),
            start + "Filter has a condition of type bigint, not boolean");
  EXPECT_EQ(faultOf(Join{JoinKind::Semi, numbers(), numbers(), booleanLiteral(true)}),
            start + "Join has column #1 twice");
}

TEST(CatalogInvariants, RefuseColumnsThatCannotBeToldApart) {
  Table table{.columns = {{0, "a", TypeKind::Int}, {1, "b", TypeKind::Int}}, .nextColumnId = 2};
  const auto create = [&] { checkInvariants({change::CreateTable{{"default", "t"}, table}}); };
  EXPECT_NO_THROW(create());
  table.columns[1].id = 0;
  EXPECT_THROW(create(), SqlError);
  table.columns[1] = {1, "A", TypeKind::Int};
  EXPECT_THROW(create(), SqlError);
}

}  // namespace
}  // namespace osmia::engine
