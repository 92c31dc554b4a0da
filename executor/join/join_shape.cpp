#include "executor/join/join_shape.h"

#include "executor/join/join_index.h"
#include "functions/operators/comparison.h"

namespace osmia::engine {

JoinLayout::JoinLayout(const Join& join, const ColumnSet& needed, PlanContext& plans) : left(plans), right(plans) {
  const ColumnSet leftIds = join.left.columnIds();
  const ColumnSet rightIds = join.right.columnIds();
  keys = findJoinKeys(join.condition, leftIds, rightIds);
  shape.markTest = join.markTest;

  // The test of a plain `x IN (SELECT y ...)` can serve as the key, if NULLs are looked after separately.
  const JoinKeys tested = findJoinKeys(join.markTest, leftIds, rightIds);
  const bool isOneEquality = tested.left.size() == 1 && tested.residual.empty() && !tested.nullsAreEqual[0];
  if (isOneEquality && conjunctsOf(join.condition).empty()) {
    keys = tested;
    shape.markTest = booleanLiteral(true);
    shape.marksNullKeys = true;
  }

  shape.kind = join.kind;
  shape.nullsAreEqual = keys.nullsAreEqual;
  left.addKeys(keys.left);
  right.addKeys(keys.right);
  layOutTests(join, plans);
  layOutOutput(join, needed);

  shape.leftTypes = left.types();
  shape.rightTypes = right.types();
  shape.pairLayout = idsOf(left.columns());
  std::ranges::copy(idsOf(right.columns()), std::back_inserter(shape.pairLayout));
}

void JoinLayout::layOutTests(const Join& join, const PlanContext& plans) {
  Exprs tests;
  if (!KeyWords::areExact(typesOf(keys.left), keys.nullsAreEqual)) {
    // Equal hashes do not prove equal keys.
    for (size_t i = 0; i < keys.left.size(); ++i) {
      const ExprPtr leftKey = left.assignments()[i].column.ref();
      const ExprPtr rightKey = right.assignments()[i].column.ref();
      tests.push_back(keys.nullsAreEqual[i] ? makeNullSafeEquality(leftKey, rightKey)
                                            : plans.call("=", {leftKey, rightKey}));
    }
  }
  tests.insert(tests.end(), keys.residual.begin(), keys.residual.end());
  shape.residual = Expr::conjunction(tests);

  ColumnSet read = columnsOf(shape.residual);
  collectColumns(shape.markTest, read);
  left.add(neededAmong(join.left.columns(), read));
  right.add(neededAmong(join.right.columns(), read));
}

void JoinLayout::layOutOutput(const Join& join, const ColumnSet& needed) {
  const Columns fromLeft = join.outputsLeft() ? neededAmong(join.left.columns(), needed) : Columns();
  const Columns fromRight = join.outputsRight() ? neededAmong(join.right.columns(), needed) : Columns();
  shape.leftOutput = left.add(fromLeft);
  shape.rightOutput = right.add(fromRight);
  output = fromLeft;
  output.insert(output.end(), fromRight.begin(), fromRight.end());
  if (join.kind == JoinKind::Mark) output.push_back(join.mark);
}

}  // namespace osmia::engine
