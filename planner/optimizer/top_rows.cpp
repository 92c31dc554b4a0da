// The two rules that keep only the first rows of an order, and so avoid sorting the rest.

#include <algorithm>

#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// The greatest value of an INT column that the conditions let through.
std::optional<int64_t> upperBound(const Exprs& conditions, ColumnId column) {
  std::optional<int64_t> least;
  for (const ExprPtr& condition : conditions) {
    const std::optional<ColumnComparison> test = asColumnComparison(condition);
    if (!test || test->column->id() != column || !test->isUpperBound()) continue;
    const int64_t bound = test->constant.asInt64() - (test->isStrict() ? 1 : 0);
    least = std::min(bound, least.value_or(bound));
  }
  return least;
}

}  // namespace

/// Filter(rank <= k, Window(input)) => the same over TopPerGroup(input).
std::optional<Plan> keepTopPerGroup(const Filter& filter, RuleContext& /*context*/) {
  constexpr int64_t kLargestCount = 1000;
  const auto* window = filter.input.as<Window>();
  // Any other function would miss the rows that are dropped.
  if (window == nullptr || !std::ranges::all_of(window->calls, &WindowCall::isRanking)) return std::nullopt;
  if (!std::ranges::all_of(filter.input.expressions(), &Expr::isDeterministic)) return std::nullopt;
  for (const WindowCall& call : window->calls) {
    const std::optional<int64_t> count = upperBound(conjunctsOf(filter.condition), call.column.id);
    if (!count || *count < 1 || *count > kLargestCount) continue;
    Window reduced = *window;
    reduced.input =
        TopPerGroup{window->input, window->partitionBy, window->orderBy, call.kind, static_cast<uint64_t>(*count)};
    const auto isFirst = [&](const WindowCall& other) {
      return other.kind != WindowCall::Kind::RowNumber || other.kind == call.kind;
    };
    if (*count > 1 || !std::ranges::all_of(window->calls, isFirst)) return Filter{reduced, filter.condition};
    Assignments ranks;  // Every row that is left ranks first.
    for (const WindowCall& each : window->calls) ranks.push_back({each.column, Expr::literal(Value::integer(1))});
    return Filter{extended(reduced.input, ranks), filter.condition};
  }
  return std::nullopt;
}

/// Limit(Sort(input)) => TopN(input), which holds offset + count rows instead of the whole input. A Project between
/// the two moves above them.
std::optional<Plan> fuseLimitWithSort(const Limit& limit, RuleContext& context) {
  constexpr uint64_t kLargestCount = 100'000;  // More rows than this may have to spill, as only a Sort can.
  if (const auto* project = limit.input.as<Project>()) {
    const std::optional<Plan> fused = fuseLimitWithSort({project->input, limit.offset, limit.count}, context);
    return fused ? std::optional<Plan>(Project{*fused, project->assignments}) : std::nullopt;
  }
  const auto* sort = limit.input.as<Sort>();
  if (sort == nullptr || limit.count == 0 || limit.offset + limit.count > kLargestCount) return std::nullopt;
  const Plan top = TopN{sort->input, sort->keys, limit.offset + limit.count};
  return limit.offset == 0 ? top : Limit{top, limit.offset, limit.count};
}

}  // namespace osmia::engine
