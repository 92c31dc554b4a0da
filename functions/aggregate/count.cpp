#include <algorithm>
#include <numeric>

#include "core/vector/reshape.h"
#include "functions/aggregate/group_rows.h"
#include "functions/registry/function_registry.h"

namespace osmia::engine {
namespace {

/// Counts the rows in which no argument is NULL.
class CountAccumulator final : public Accumulator {
 public:
  void resize(size_t groupCount) override { counts_.resize(groupCount, 0); }

  void add(Rows groups, std::span<const VectorPtr> arguments) override {
    const Buffer nulls = mergeNulls(arguments, groups.size());
    if (!nulls) return countRows(groups, counts_);
    addToTotals(groups, counts_, [isNull = nulls.data<uint8_t>()](size_t row) { return 1 - isNull[row]; });
  }

  void addRange(uint32_t group, std::span<const VectorPtr> arguments, size_t begin, size_t end) override {
    counts_[group] += static_cast<int64_t>(end - begin - countNulls(arguments, begin, end));
  }

  VectorPtr save(size_t firstGroup, size_t count) override {
    return copyStates(TypeKind::BigInt, counts_, firstGroup, count);
  }

  void merge(Rows groups, const VectorPtr& states) override {
    const VectorPtr flat = flatten(states);
    addToTotals(groups, counts_, [counts = flat->values<int64_t>()](size_t row) { return counts[row]; });
  }

  void appendResults(size_t firstGroup, size_t count, VectorBuilder& results) override {
    for (const int64_t total : std::span(counts_.data() + firstGroup, count)) results.append(total);
  }

  size_t memoryBytes() const override { return counts_.memoryBytes(); }

 private:
  static size_t countNulls(std::span<const VectorPtr> arguments, size_t begin, size_t end) {
    if (std::ranges::none_of(arguments, &Vector::mayHaveNulls)) return 0;
    if (arguments.size() == 1 && arguments[0]->isFlat()) {
      return std::accumulate(arguments[0]->nulls() + begin, arguments[0]->nulls() + end, uint32_t{0});
    }
    size_t count = 0;
    for (size_t row = begin; row < end; ++row) {
      count += std::ranges::any_of(arguments, [row](const VectorPtr& argument) { return argument->isNull(row); });
    }
    return count;
  }

  PodArray<int64_t> counts_;
};

BoundAggregate countOf(Exprs arguments) {
  std::erase_if(arguments, [](const ExprPtr& argument) { return argument->value() && !argument->value()->isNull(); });
  return {.name = "count",
          .arguments = std::move(arguments),
          .resultType = TypeKind::BigInt,
          .stateType = TypeKind::BigInt,
          .makeAccumulator = [] { return std::make_unique<CountAccumulator>(); }};
}

/// TRUE where the argument is, and NULL everywhere else.
VectorPtr keepOnlyTruths(const Arguments& arguments) {
  const VectorPtr truths = flatten(arguments.vectors[0]);
  const size_t count = arguments.rowCount;
  Buffer nulls(count);
  const auto* values = truths->values<uint8_t>();
  auto* out = nulls.data<uint8_t>();
  std::transform(values, values + count, out, std::logical_not<>());
  if (truths->mayHaveNulls()) std::transform(out, out + count, truths->nulls(), out, std::bit_or<>());
  return Vector::flat(TypeKind::Boolean, count, truths->valueBuffer(), std::move(nulls));
}

ExprPtr trueOrNull(const ExprPtr& condition) {
  return Expr::call({"true_or_null", {.nulls = NullHandling::Custom}, kernelOf(keepOnlyTruths)}, TypeKind::Boolean,
                    {condition});
}

}  // namespace

void registerCountAggregates(FunctionRegistry& registry) {
  registry.addAggregate({.name = "count",
                         .id = FunctionId::Count,
                         .isOrderSensitive = false,
                         .parameters = "* | value, ...",
                         .summary = "The number of rows, or of those in which none of the values is NULL.",
                         .examples = {{"count(*), count(n) FROM VALUES (1), (NULL), (3) AS t(n)", "3\t2"}}},
                        anyArguments(0, Signature::kAny), [](CallSite& site) { return countOf(site.arguments()); });
  registry.addAggregate({.name = "count_if",
                         .isOrderSensitive = false,
                         .parameters = "condition",
                         .summary = "The number of rows for which the condition is true.",
                         .examples = {{"count_if(n > 1) FROM VALUES (1), (2), (3) AS t(n)", "2"}}},
                        {{TypeKind::Boolean}}, [](CallSite& site) { return countOf({trueOrNull(site[0])}); });
}

}  // namespace osmia::engine
