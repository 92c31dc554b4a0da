#include "executor/sort/top_n_bound.h"

#include "functions/expression/evaluator.h"

namespace osmia::engine {

/// An ordinary comparison with the bound, which is compiled again whenever that has moved.
class TopNBound::Test final : public Kernel {
 public:
  explicit Test(std::shared_ptr<TopNBound> bound) : bound_(std::move(bound)) {}

  bool select(const Arguments& arguments, Selection& rows) override {
    rows = comparison(arguments).select({{arguments.vectors[0]}, arguments.rowCount});
    return true;
  }
  VectorPtr apply(const Arguments& arguments) override {
    return comparison(arguments).evaluate({{arguments.vectors[0]}, arguments.rowCount}).columns[0];
  }

 private:
  Evaluator& comparison(const Arguments& arguments) {
    const bool mayBeNull = arguments[0].mayHaveNulls();
    if (!comparison_ || version_ != bound_->version_ || (mayBeNull && !handlesNulls_)) {
      const std::lock_guard lock(bound_->mutex_);
      version_ = bound_->version_;
      handlesNulls_ = mayBeNull;
      const SortKey key{Expr::column(0, arguments[0].type()), bound_->key_.ascending, bound_->key_.nullsFirst};
      const ExprPtr condition =
          bound_->value_ ? sortsBefore(key, *bound_->value_, true, mayBeNull, bound_->plans_) : booleanLiteral(true);
      comparison_.emplace(Exprs{condition}, std::vector<ColumnId>{0}, arguments.context);
    }
    return *comparison_;
  }

  std::shared_ptr<TopNBound> bound_;
  std::optional<Evaluator> comparison_;
  uint64_t version_ = 0;
  bool handlesNulls_ = false;
};

ExprPtr TopNBound::condition(std::string name) {
  const KernelFactory makeKernel = [bound = shared_from_this()] { return std::make_unique<Test>(bound); };
  return Expr::call({std::move(name), {.nulls = NullHandling::Custom}, makeKernel, FunctionId::TopNBound},
                    TypeKind::Boolean, {key_.value});
}

void TopNBound::tighten(const Value& value) {
  const std::lock_guard lock(mutex_);
  if (value_) {
    const int order = value.compare(*value_);
    if (order == 0 || (order < 0) != (value.isNull() || value_->isNull() ? key_.nullsFirst : key_.ascending)) return;
  }
  value_ = value;
  ++version_;
  if (value.isNull() || value.type().isNested()) return;
  ColumnRange range{.allowsNulls = key_.nullsFirst};
  (key_.ascending ? range.high : range.low) = value;
  for (const auto& [filter, column] : scans_) filter->narrow(column, range);
}

void TopNBound::alsoNarrow(std::shared_ptr<ScanFilter> filter, size_t column) {
  const std::lock_guard lock(mutex_);
  scans_.emplace_back(std::move(filter), column);
}

ExprPtr sortsBefore(const SortKey& key, const Value& constant, bool orTies, bool mayBeNull, const PlanContext& plans) {
  if (constant.isNull()) {
    return orTies != key.nullsFirst ? booleanLiteral(orTies)
                                    : plans.call(key.nullsFirst ? "isnull" : "isnotnull", {key.value});
  }
  const ExprPtr compared =
      plans.call(std::string(key.ascending ? "<" : ">") + (orTies ? "=" : ""), {key.value, Expr::literal(constant)});
  return key.nullsFirst && mayBeNull ? Expr::disjunction({compared, plans.call("isnull", {key.value})}) : compared;
}

}  // namespace osmia::engine
