#include "executor/join/join_filter.h"

#include <algorithm>

#include "core/vector/reshape.h"
#include "executor/join/key_sieve.h"
#include "functions/expression/test_order.h"

namespace osmia::engine {
namespace {

/// Passes every row once it has seen that it drops too few to pay.
class SieveKernel final : public Kernel {
 public:
  explicit SieveKernel(std::shared_ptr<const KeySieve> sieve) : sieve_(std::move(sieve)) {}

  bool select(const Arguments& arguments, Selection& rows) override {
    constexpr size_t kTrialRows = 64 * kBatchSize;
    if (tested_ > kTrialRows && passed_ > tested_ / 2) {
      rows = consecutiveRows(0, arguments.rowCount);
      return true;
    }
    rows = sieve_->select(arguments.vectors[0]);
    tested_ += arguments.rowCount;
    passed_ += rows.size();
    return true;
  }

  VectorPtr apply(const Arguments& arguments) override {
    auto result = Vector::flat(TypeKind::Boolean, arguments.rowCount, Buffer::zeroed(arguments.rowCount));
    for (const uint32_t row : sieve_->select(arguments.vectors[0])) result->mutableValues<int8_t>()[row] = 1;
    return result;
  }

 private:
  std::shared_ptr<const KeySieve> sieve_;
  size_t tested_ = 0;
  size_t passed_ = 0;
};

ExprPtr sieveCondition(const ExprPtr& key, const std::shared_ptr<const KeySieve>& sieve, PlanContext& plans) {
  const KernelFactory makeKernel = [sieve] { return std::make_unique<SieveKernel>(sieve); };
  return Expr::call({fmt::format("join_filter_{}", plans.newId()),
                     {.nulls = NullHandling::Custom, .mayFail = false},
                     makeKernel,
                     FunctionId::JoinFilter},
                    TypeKind::Boolean, {key});
}

Exprs rangeConditions(const ExprPtr& key, const Vector& values, const PlanContext& plans) {
  std::optional<size_t> least;
  size_t greatest = 0;
  dispatchScalar(values.type(), [&]<typename T>() {
    const T* all = values.values<T>();
    for (size_t row = 0; row < values.size(); ++row) {
      if (values.isNull(row)) continue;
      if (!least || sqlLess(all[greatest], all[row])) greatest = row;
      if (!least || sqlLess(all[row], all[*least])) least = row;
    }
  });
  if (!least) return {booleanLiteral(false)};
  const ExprPtr low = Expr::literal(Value(values, *least));
  const ExprPtr high = Expr::literal(Value(values, greatest));
  if (values.type().isHeldAsInteger()) return {plans.call("between_constants", {key, low, high})};
  return {plans.call(">=", {key, low}), plans.call("<=", {key, high})};
}

}  // namespace

Exprs joinFilters(const Exprs& leftKeys, const std::vector<bool>& nullsAreEqual, const Batch& right,
                  PlanContext& plans) {
  constexpr size_t kMostRows = 4'000'000;  // Beyond this the filter misses the cache as the join itself does.
  Exprs conditions;
  for (size_t i = 0; i < leftKeys.size() && right.rowCount <= kMostRows; ++i) {
    if (nullsAreEqual[i] || !leftKeys[i]->is(ExprKind::Column) || leftKeys[i]->type().isNested()) continue;
    // The range comes second, since the sieve leaves it few rows to test.
    if (const auto sieve = right.rowCount > 1 ? KeySieve::of(right.columns[i]) : nullptr)
      conditions.push_back(sieveCondition(leftKeys[i], sieve, plans));
    std::ranges::copy(rangeConditions(leftKeys[i], *right.columns[i], plans), std::back_inserter(conditions));
  }
  return conditions;
}

}  // namespace osmia::engine
