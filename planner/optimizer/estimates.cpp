#include "planner/optimizer/estimates.h"

#include <algorithm>

#include "storage/table/table_reader.h"

namespace osmia::engine {
namespace {

constexpr double kUnknownSelectivity = 0.3;

std::optional<double> asNumber(const Value* value) {
  if (value == nullptr || value->isNull() || !value->type().isFixedWidth()) return std::nullopt;
  const double number = value->type().isFloatingPoint() ? value->asDouble() : static_cast<double>(value->asInt128());
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<double> asNumber(const std::optional<Value>& value) { return asNumber(value ? &*value : nullptr); }

}  // namespace

double Estimator::rowsOf(const Plan& plan) {
  if (const auto known = rows_.find(plan.identity()); known != rows_.end()) return known->second.second;
  const double rows = std::max(1.0, plan.visit([&](const auto& op) {
    if constexpr (requires { estimate(op); }) {
      return estimate(op);
    } else {
      return estimateOther(plan);
    }
  }));
  rows_.emplace(plan.identity(), std::pair(plan, rows));
  return rows;
}

double Estimator::rowsReadBy(const Plan& plan) {
  double rows = plan.inputs().empty() ? rowsOf(plan) : 0;
  for (const Plan& input : plan.inputs()) rows += rowsReadBy(input);
  return rows;
}

double Estimator::estimate(const Scan& scan) {
  const double rows = scan.table->estimateRows();
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    const ColumnEstimate known = scan.table->estimateColumn(scan.positions[i]);
    columns_[scan.columns[i].id] = {std::clamp(known.distinct.value_or(rows), 1.0, std::max(rows, 1.0)),
                                    known.isCounted, asNumber(known.bounds.least), asNumber(known.bounds.greatest)};
  }
  return rows;
}

Estimator::ColumnFacts Estimator::factsOf(const ExprPtr& value, double rows) const {
  const ColumnSet read = columnsOf(value);
  if (read.size() != 1 || !columns_.contains(*read.begin())) return {distinctOf({value}, rows), read.empty()};
  const ColumnFacts& source = columns_.at(*read.begin());
  return value->is(ExprKind::Column)
             ? source
             : ColumnFacts{source.distinct, source.isCounted && value->isCall(FunctionId::Cast)};
}

double Estimator::estimate(const Project& project) {
  const double rows = rowsOf(project.input);
  for (const Assignment& assignment : project.assignments)
    columns_[assignment.column.id] = factsOf(assignment.value, rows);
  return rows;
}

/// The inputs are taken to draw on the same values.
double Estimator::estimate(const UnionAll& all) {
  double rows = 0;
  for (size_t input = 0; input < all.inputs.size(); ++input) {
    const double inputRows = rowsOf(all.inputs[input]);
    rows += inputRows;
    for (size_t i = 0; i < all.columns.size(); ++i) {
      const ColumnFacts source = factsOf(all.sources[input][i].ref(), inputRows);
      ColumnFacts& facts = columns_[all.columns[i].id];
      if (input == 0 || source.distinct > facts.distinct) facts = {source.distinct, source.isCounted};
    }
  }
  return rows;
}

double Estimator::estimate(const Share& share) {
  rowsOf(share.left);
  return rowsOf(share.right);
}

double Estimator::estimate(const SharedScan& scan) {
  for (size_t i = 0; i < scan.columns.size(); ++i)
    columns_[scan.columns[i].id] = factsOf(scan.sources[i].ref(), scan.estimatedRows);
  return scan.estimatedRows;
}

double Estimator::estimate(const Aggregate& aggregate) {
  estimate(Project{aggregate.input, aggregate.keys});
  return distinctOf(valuesOf(aggregate.keys), aggregate.input);
}

double Estimator::estimate(const Join& join) {
  const double left = rowsOf(join.left);
  const double right = rowsOf(join.right);
  const double pairs =
      left * right *
      joinSelectivity(findJoinKeys(join.condition, join.left.columnIds(), join.right.columnIds()), left, right);
  switch (join.kind) {
    case JoinKind::Inner: return pairs;
    case JoinKind::Left: return std::max(pairs, left);
    case JoinKind::Right: return std::max(pairs, right);
    case JoinKind::Full: return std::max({pairs, left, right});
    case JoinKind::Semi: return std::min(pairs, left);
    case JoinKind::RightSemi: return std::min(pairs, right);
    case JoinKind::RightAnti: return right;
    default: return left;
  }
}

double Estimator::estimateOther(const Plan& plan) {
  constexpr double kElementsPerArray = 4;
  double rows = 0;
  for (const Plan& input : plan.inputs()) rows += rowsOf(input);
  if (const auto* values = plan.as<Values>()) return static_cast<double>(values->rows.rowCount);
  if (const auto* range = plan.as<Range>()) return static_cast<double>(range->count);
  if (const auto* filter = plan.as<Filter>()) return rows * selectivity(filter->condition, rows);
  if (const auto* expand = plan.as<Expand>()) return rows * static_cast<double>(expand->valueLists.size());
  if (const auto* limit = plan.as<Limit>()) return std::min(rows, static_cast<double>(limit->count));
  if (const auto* top = plan.as<TopN>()) return std::min(rows, static_cast<double>(top->count));
  return plan.as<Generate>() != nullptr ? rows * kElementsPerArray : rows;
}

double Estimator::distinctOf(const Exprs& values, const Plan& plan) { return distinctOf(values, rowsOf(plan)); }

double Estimator::distinctOf(const Exprs& values, double rows) const {
  ColumnSet read;
  for (const ExprPtr& value : values) collectColumns(value, read);
  double combinations = 1;
  for (const ColumnId id : read)
    combinations = std::min(rows, combinations * (columns_.contains(id) ? columns_.at(id).distinct : rows));
  return combinations;
}

double Estimator::joinSelectivity(const JoinKeys& keys, double leftRows, double rightRows) const {
  const double residual = keys.residual.empty() ? 1 : kUnknownSelectivity;
  if (keys.left.empty()) return residual;
  // Filtered sides still draw their keys from the whole columns. But if one column has far more values, as a calendar
  // has more days than the sales do, its filter is taken to have kept those that the other has too.
  double domain = 1;
  for (size_t i = 0; i < keys.left.size(); ++i) {
    const ColumnFacts left = factsOf(keys.left[i], leftRows);
    const ColumnFacts right = factsOf(keys.right[i], rightRows);
    domain = std::max({domain, std::min(left.distinct, right.distinct),
                       left.isCounted ? std::min(left.distinct, leftRows) : 0,
                       right.isCounted ? std::min(right.distinct, rightRows) : 0});
  }
  if (keys.left.size() > 1) {
    const double fewerRows = std::min(leftRows, rightRows);
    domain = std::max({domain, distinctOf(keys.left, fewerRows), distinctOf(keys.right, fewerRows)});
  }
  return residual / domain;
}

double Estimator::selectivity(const ExprPtr& condition, double rows) const {
  if (condition->is(ExprKind::And) || condition->is(ExprKind::Or)) {
    const bool isAnd = condition->is(ExprKind::And);
    double product = 1;
    for (const ExprPtr& operand : condition->operands())
      product *= isAnd ? selectivity(operand, rows) : 1 - selectivity(operand, rows);
    return isAnd ? product : 1 - product;
  }
  if (!condition->is(ExprKind::Call)) return kUnknownSelectivity;
  if (condition->isCall(FunctionId::Not)) return 1 - selectivity(condition->operand(0), rows);
  if (condition->isCall(FunctionId::IsNotNull) || condition->isCall(FunctionId::NotEqual)) return 0.9;
  if (condition->isCall(FunctionId::IsNull) || condition->isCall(FunctionId::Like)) return 0.1;
  if (condition->isCall(FunctionId::Equal) || condition->isCall(FunctionId::NullSafeEqual) ||
      condition->isCall(FunctionId::In)) {
    constexpr double kUnknownDistinct = 20;
    double distinct = 1;
    for (const ExprPtr& operand : std::span(condition->operands()).first(2)) {
      const ColumnFacts facts = factsOf(operand, rows);
      distinct = std::max(distinct, facts.isCounted ? facts.distinct : std::min(facts.distinct, kUnknownDistinct));
    }
    return std::min(1.0, static_cast<double>(condition->operands().size() - 1) / distinct);
  }
  return rangeSelectivity(*condition);
}

double Estimator::rangeSelectivity(const Expr& comparison) const {
  const bool isBetween = comparison.isCall(FunctionId::BetweenConstants);
  const bool hasLow =
      isBetween || comparison.isCall(FunctionId::Greater) || comparison.isCall(FunctionId::GreaterOrEqual);
  const bool hasHigh = isBetween || comparison.isCall(FunctionId::Less) || comparison.isCall(FunctionId::LessOrEqual);
  if (!hasLow && !hasHigh) return kUnknownSelectivity;
  const auto facts = columns_.find(comparison.operand(0)->id());
  const std::optional<double> first = asNumber(comparison.operand(1)->value());
  const std::optional<double> last = asNumber(comparison.operands().back()->value());
  if (facts == columns_.end() || !first || !last || !facts->second.least || !facts->second.greatest)
    return kUnknownSelectivity;
  const double least = *facts->second.least;
  const double greatest = *facts->second.greatest;
  const double low = hasLow ? std::max(*first, least) : least;
  const double high = hasHigh ? std::min(*last, greatest) : greatest;
  return greatest > least ? std::clamp((high - low) / (greatest - least), 1 / facts->second.distinct, 1.0) : 1;
}

}  // namespace osmia::engine
