// Takes each cluster of inner joins apart and joins its inputs again, always next the pair with the smallest result.

#include <algorithm>

#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

constexpr size_t kMostInputs = 64;

struct Cluster {
  std::vector<Plan> inputs;
  Exprs conditions;
};

const Join* asInnerJoin(const Plan& plan) {
  const auto* project = plan.as<Project>();
  if (project != nullptr && std::ranges::all_of(project->assignments, &Assignment::passesThrough))
    return asInnerJoin(project->input);
  const auto* join = plan.as<Join>();
  return join != nullptr && join->kind == JoinKind::Inner && join->condition->isDeterministic() ? join : nullptr;
}

void gather(const Plan& plan, Cluster& cluster, RuleContext& context) {
  const Join* join = asInnerJoin(plan);
  if (join == nullptr || cluster.inputs.size() >= kMostInputs)
    return cluster.inputs.push_back(orderJoins(plan, context));
  gather(join->left, cluster, context);
  gather(join->right, cluster, context);
  std::ranges::copy(conjunctsOf(join->condition), std::back_inserter(cluster.conditions));
}

class GreedyOrder {
 public:
  GreedyOrder(const Cluster& cluster, Estimator& estimator) : estimator_(estimator) {
    for (const Plan& input : cluster.inputs) parts_.push_back({input, input.columnIds(), estimator.rowsOf(input)});
    for (const ExprPtr& condition : cluster.conditions) open_.push_back({condition, columnsOf(condition)});
  }

  Plan run() {
    while (parts_.size() > 1) {
      Candidate best = consider(0, 1);
      for (size_t left = 0; left < parts_.size(); ++left) {
        for (size_t right = left + 1; right < parts_.size(); ++right) {
          Candidate other = consider(left, right);
          if (std::pair(!other.isCheap, other.rows) < std::pair(!best.isCheap, best.rows)) best = std::move(other);
        }
      }
      join(best);
    }
    return parts_[0].plan;
  }

 private:
  struct Part {
    Plan plan;
    ColumnSet columns;
    double rows;
  };
  struct Condition {
    ExprPtr expr;
    ColumnSet columns;
  };
  struct Candidate {
    size_t left;
    size_t right;
    Exprs conditions;
    bool isCheap;  ///< Whether it need not try every pair of rows.
    double rows;
  };

  Candidate consider(size_t leftAt, size_t rightAt) const {
    const Part& left = parts_[leftAt];
    const Part& right = parts_[rightAt];
    Exprs conditions;
    for (const Condition& condition : open_) {
      const auto isAvailable = [&](ColumnId id) { return left.columns.contains(id) || right.columns.contains(id); };
      if (std::ranges::all_of(condition.columns, isAvailable)) conditions.push_back(condition.expr);
    }
    const JoinKeys keys =
        conditions.empty() ? JoinKeys() : findJoinKeys(Expr::conjunction(conditions), left.columns, right.columns);
    const double rows = left.rows * right.rows * estimator_.joinSelectivity(keys, left.rows, right.rows);
    const bool isCheap = !keys.left.empty() || (!conditions.empty() && std::min(left.rows, right.rows) <= 1);
    return {leftAt, rightAt, std::move(conditions), isCheap, std::max(rows, 1.0)};
  }

  void join(const Candidate& pair) {
    Part& left = parts_[pair.left];
    left.plan = Join{JoinKind::Inner, left.plan, parts_[pair.right].plan, Expr::conjunction(pair.conditions)};
    left.columns.merge(parts_[pair.right].columns);
    left.rows = pair.rows;
    parts_.erase(parts_.begin() + static_cast<ptrdiff_t>(pair.right));
    std::erase_if(open_, [&](const Condition& condition) {
      return std::ranges::find(pair.conditions, condition.expr) != pair.conditions.end();
    });
  }

  Estimator& estimator_;
  std::vector<Part> parts_;
  std::vector<Condition> open_;
};

}  // namespace

Plan orderJoins(const Plan& plan, RuleContext& context) {
  if (const auto* share = plan.as<Share>()) context.estimator.rowsOf(share->left);  // So its scans know their columns.
  if (plan.as<Join>() == nullptr || asInnerJoin(plan) == nullptr)
    return plan.mapInputs([&](const Plan& input) { return orderJoins(input, context); });
  Cluster cluster;
  gather(plan, cluster, context);
  return GreedyOrder(cluster, context.estimator).run();
}

}  // namespace osmia::engine
