#include "executor/aggregate/selector.h"

#include <numeric>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

int64_t numberOf(const AggregateCall& call) { return call.filter->operand(1)->value()->asInt64(); }

/// The column of a filter `column = number`, or null. The number is below `callCount`, which bounds the sort's counts.
ExprPtr comparedColumnOf(const AggregateCall& call, size_t callCount) {
  if (!call.filter->isCall(FunctionId::Equal)) return nullptr;
  const ExprPtr& column = call.filter->operand(0);
  const Value* number = call.filter->operand(1)->value();
  if (!column->is(ExprKind::Column) || !column->type().is(TypeKind::Int)) return nullptr;
  if (number == nullptr || number->isNull() || number->type() != column->type()) return nullptr;
  return static_cast<size_t>(numberOf(call)) < callCount ? column : nullptr;
}

}  // namespace

Exprs findSelectors(const std::vector<AggregateCall>& calls) {
  constexpr size_t kLeastCalls = 8;  // Fewer comparisons take less time than the sort.
  Exprs selectors;
  ExprMap<size_t> callsOfColumn;
  for (const AggregateCall& call : calls) {
    if (const ExprPtr& column = selectors.emplace_back(comparedColumnOf(call, calls.size()))) ++callsOfColumn[column];
  }
  for (ExprPtr& column : selectors) {
    if (column && callsOfColumn.at(column) < kLeastCalls) column = nullptr;
  }
  return selectors;
}

SelectedRows::SelectedRows(const VectorPtr& selector, size_t callCount)
    : rows_(selector->size()), starts_(callCount + 2) {
  const VectorPtr numbers = flatten(selector);
  // The rows that no call wants go last, under the number `callCount`.
  const auto numberAt = [&](size_t row) {
    return numbers->isNull(row) ? callCount : std::min<size_t>(numbers->values<uint32_t>()[row], callCount);
  };
  for (size_t row = 0; row < rows_.size(); ++row) ++starts_[numberAt(row) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<uint32_t> next = starts_;
  for (uint32_t row = 0; row < rows_.size(); ++row) rows_[next[numberAt(row)]++] = row;
}

Rows SelectedRows::of(const AggregateCall& call) const {
  const int64_t number = numberOf(call);
  return {rows_.data() + starts_[number], rows_.data() + starts_[number + 1]};
}

}  // namespace osmia::engine
